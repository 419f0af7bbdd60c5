# shellcheck shell=bash
set -euo pipefail

# fail MESSAGE ends the step with an annotation, in which the message stays text.
fail() {
  local text=${1//%/%25}
  text=${text//$'\r'/%0D}
  echo "::error title=loopproof::${text//$'\n'/%0A}"
  exit 1
}

# output NAME VALUE sets one of the step's outputs.
output() {
  [[ $2 != *[$'\r\n']* ]] || fail "the $1 must be on one line: $2"
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}
