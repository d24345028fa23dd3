#!/usr/bin/env bash
# `scripts/bench gateway [PART...]`: installs what bench/ needs, and runs its parts. For Linux with two cores or more.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"
unset ASSAY_DATABASE_URL
PATH=$PATH:/usr/sbin
(($#)) || set -- peers variants streams endurance

{ has nginx && has wrk && has ip; } || install_packages nginx-light wrk iproute2 || fail "install nginx, wrk and iproute2"
for part in "$@"; do
  case $part in
  peers)
    use_python tensorzero tensorzero==2026.6.0
    tensorzero=$python
    use_python litellm 'litellm[proxy]==1.108.0'
    # The peers get a network of their own, with only loopback, so that they can report to nobody.
    isolated=(unshare --net)
    [[ $(id -u) == 0 ]] || isolated+=(--map-root-user)
    "${isolated[@]}" sh -c 'ip link set lo up && exec "$@"' - python3 -m bench peers "$tensorzero" "${python%/*}/litellm"
    ;;
  variants) (start_postgres && python3 -m bench variants "$postgres_url") ;;
  *) python3 -m bench "$part" ;;
  esac
done
