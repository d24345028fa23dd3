#!/usr/bin/env bash
# `scripts/bench votes`: rates generated votes, beside evalica.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"
use_python sdk --requirement end2end/sdk/requirements.txt
exec python3 -m bench.votes "$python"
