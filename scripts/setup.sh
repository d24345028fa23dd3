# shellcheck shell=bash
# Sourced by the other scripts: finds or installs what they need.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${ASSAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/assay}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}

has() { command -v "$1" >/dev/null; }

fail() {
  echo "error: $*" >&2
  exit 2
}

# Installs Debian packages, where this is root or can become it.
install_packages() {
  has apt-get || return 1
  local as_root=()
  if [[ $(id -u) != 0 ]]; then
    has sudo || return 1
    as_root=(sudo)
  fi
  echo "Installing $*" >&2
  ${as_root[@]+"${as_root[@]}"} apt-get update -qq >&2 &&
    ${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@" >&2
}

# use_conda NAME PACKAGE...: puts conda-forge packages on PATH, from a folder of their own in the cache.
use_conda() {
  local folder=$cache/$1 tool
  shift
  if [[ ! -d $folder/bin ]]; then
    tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    echo "Installing $* into $folder" >&2
    "$tool" create -q -y -p "$folder" --override-channels -c conda-forge "$@" >&2 || return 1
  fi
  export PATH=$folder/bin:$PATH
}

rust_is_ready() {
  has cargo && has rustc &&
    (($(rustc --version | cut -d. -f2) >= 95)) &&
    [[ -d $(rustc --print sysroot)/lib/rustlib/wasm32-unknown-unknown ]]
}

# Rust 1.95 or later with the WebAssembly target, and a C compiler for SQLite.
need_rust() {
  has cc || install_packages build-essential || fail "install a C compiler (cc), then run this again"
  has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  rust_is_ready && return
  if [[ ! -d $cache/rust/bin ]] && has rustup; then
    rustup target add wasm32-unknown-unknown >/dev/null 2>&1 && rust_is_ready && return
  fi
  use_conda rust rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 && rust_is_ready && return
  fail "Assay needs Rust 1.95 or later with its WebAssembly target. Install rustup (https://rustup.rs)," \
    "run 'rustup update && rustup target add wasm32-unknown-unknown', then run this again"
}

need_browser() {
  { has node && has npm && (($(node --version | tr -d v | cut -d. -f1) >= 20)); } ||
    use_conda node nodejs=22 || fail "install Node.js 20 or later, then run this again"
  [[ -n ${CHROMIUM:-} ]] || has chromium || install_packages chromium ||
    fail "install Chromium, or set CHROMIUM to its path, then run this again"
}

# use_python NAME ARGUMENT...: installs what pip's arguments name into a folder of its own, and sets python.
use_python() {
  local folder=$cache/$1
  shift
  python=$folder/bin/python
  if [[ ! -x $folder/bin/pip ]]; then
    { has python3 && python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'; } ||
      use_conda python python=3.12 || install_packages python3-venv || fail "install Python 3.11 or later"
    python3 -m venv "$folder"
  fi
  "$python" -m pip install --quiet --disable-pip-version-check "$@" >&2
}

# Starts a throwaway PostgreSQL, which stops when the script exits, and sets postgres_url.
start_postgres() {
  local bin port
  find_postgres() { dirname "$(command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' | tail -n 1)"; }
  [[ $(find_postgres) != . ]] || install_packages postgresql || use_conda postgres postgresql ||
    fail "install PostgreSQL, then run this again"
  bin=$(find_postgres)
  postgres_data=$(mktemp -d)
  as_owner=(env)
  if [[ $(id -u) == 0 ]]; then
    # PostgreSQL refuses to run as root.
    chown nobody "$postgres_data"
    as_owner=(runuser -u nobody --)
  fi
  postgres_control=("${as_owner[@]}" "$bin/pg_ctl" -D "$postgres_data" -s -w)
  trap '(cd / && "${postgres_control[@]}" stop -m immediate); rm -rf "$postgres_data"' EXIT
  (cd / && "${as_owner[@]}" "$bin/initdb" -D "$postgres_data" -U assay -A trust -E UTF8 --locale=C --no-sync >/dev/null)
  for port in {54400..54420}; do
    # shellcheck disable=SC2034
    postgres_url=postgres://assay@127.0.0.1:$port/postgres
    (cd / && "${postgres_control[@]}" start -l "$postgres_data/log" \
      -o "-p $port -k $postgres_data -h 127.0.0.1 -c max_connections=400") 2>/dev/null && return
  done
  fail "PostgreSQL did not start: $(tail -n 3 "$postgres_data/log")"
}
