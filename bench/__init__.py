"""The gateway's benchmarks. `scripts/bench gateway` runs them, and docs/speed.md describes them."""
