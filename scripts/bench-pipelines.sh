#!/usr/bin/env bash
# `scripts/bench pipelines`: labels and deduplicates generated rows, beside DocETL.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"
use_python docetl docetl==0.3.0
exec python3 -m bench.pipelines "$(dirname "$python")/docetl"
