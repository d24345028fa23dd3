#!/usr/bin/env bash
# `scripts/bench operators`: the semantic operators against the simulated judge, on the tables in ASSAY_TEST_DATA.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"
need_rust
exec cargo run --quiet --locked --release --package assay-simulator --example operators -- "$@"
