#!/usr/bin/env bash
# `scripts/bench replay [CASES...]`: times a replay beside promptfoo's, in one run.
# Each tool sends two prompts × CASES to the instant simulator, 32 at a time, applies two text checks,
# and stores the results. Needs Node.js 22, curl, jq and GNU time.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

promptfoo_version=0.126.0
rounds=3
(($#)) || set -- 1 1000 5000

assay=$ASSAY_BIN
{ has jq && has curl && [[ -x /usr/bin/time ]]; } || install_packages jq curl time || fail "install jq, curl and GNU time"
{ has node && (($(node --version | tr -d v | cut -d. -f1) >= 22)); } || use_conda node nodejs=22 || fail "install Node.js 22"
peer=$cache/promptfoo-$promptfoo_version
[[ -x $peer/node_modules/.bin/promptfoo ]] ||
  npm install --prefix "$peer" --no-audit --no-fund "promptfoo@$promptfoo_version" >&2

work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"
unset ASSAY_DATABASE_URL
export ASSAY_WORKSPACE=$work/workspace PROMPTFOO_CONFIG_DIR=$work/promptfoo
export PROMPTFOO_DISABLE_TELEMETRY=1 PROMPTFOO_DISABLE_UPDATE=1 PROMPTFOO_DISABLE_SHARING=1

# listen COMMAND: starts one of Assay's servers, and sets url to its address.
listen() {
  "$assay" "$1" --listen 127.0.0.1:0 2>"$1.log" &
  servers+=($!)
  until url=$(grep -om1 'http://[^ ]*' "$1.log"); do
    kill -0 $! || fail "$(cat "$1.log")"
    sleep 0.05
  done
}

# measure TOOL RUNS COMMAND...: prints the median round's wall time and peak memory.
measure() {
  local tool=$1 runs=$2 start round
  shift 2
  : >rounds
  for ((round = 0; round < rounds; round++)); do
    start=$(date +%s%N)
    /usr/bin/time -f %M -o memory "$@" >output 2>errors || fail "$tool failed: $(tail -n 5 errors output)"
    echo "$((($(date +%s%N) - start) / 1000000)) $(($(cat memory) / 1024))" >>rounds
  done
  sort -n rounds | sed -n "$((rounds / 2 + 1))s/\(.*\) \(.*\)/| $runs | $tool | \1 ms | \2 MB |/p"
}

listen simulate
provider=$url
listen serve
key=$("$assay" key create bench | jq -r .key)
"$assay" provider add sim --base-url "$provider" >/dev/null
"$assay" model set sim:echo --input-price 1 --output-price 1 --max-output-tokens 1000 >/dev/null

printf '| Runs | Tool | Wall time | Peak memory |\n|---|---|---|---|\n'
for cases in "$@"; do
  jq -n --argjson n "$cases" '[range($n) | "Question \(.): when does order \(. * 7) arrive?"]' >questions.json
  checks='[{"type": "icontains", "value": "order"}, {"type": "not-contains", "value": "refund"}]'

  experiment=$(echo '{"model": "echo", "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "?"}]}' |
    "$assay" import - | jq -r .id)
  echo '[{"op": "replace", "path": "/messages/0/content", "value": "Be kind."}]' |
    "$assay" candidate "$experiment" --label Kind --patch - >/dev/null
  jq -r --arg id "$experiment" --arg url "$url" --arg key "$key" --argjson checks "$checks" '
    map({experiment: $id, label: ., patch: [{op: "replace", path: "/messages/1/content", value: .}], checks: $checks}
      | "url = \($url)/api/create_scenario\noauth2-bearer = \($key)\nfail\ndata = \(tojson | tojson)")
    | join("\nnext\n")' questions.json | curl --silent --fail-early --config - >/dev/null
  measure Assay $((cases * 2)) "$assay" run "$experiment" --concurrency 32

  jq --arg url "$provider" --argjson checks "$checks" '{
    prompts: ["Be brief.", "Be kind."] | map([{role: "system", content: .}, {role: "user", content: "{{question}}"}] | tojson),
    providers: [{id: "openai:chat:echo", config: {apiBaseUrl: $url, apiKey: "none"}}],
    defaultTest: {assert: $checks}, tests: map({vars: {question: .}})}' questions.json >promptfooconfig.json
  measure "promptfoo $promptfoo_version" $((cases * 2)) \
    "$peer/node_modules/.bin/promptfoo" eval --max-concurrency 32 --no-cache --no-table --no-progress-bar
done
