# shellcheck shell=bash source-path=SCRIPTDIR
# Runs `loopproof verify`, gives its exit code as the output "exit-code", and ends with it.
. "$(dirname "$0")/common.sh"

command=("$LOOPPROOF_PROGRAM" verify --github --base "$LOOPPROOF_BASE")
while IFS=$' \t\r' read -r argument; do
  [[ -z $argument ]] || command+=("$argument")
done <<<"$LOOPPROOF_ARGS"
unset LOOPPROOF_PROGRAM LOOPPROOF_BASE LOOPPROOF_ARGS

code=0
"${command[@]}" || code=$?
output exit-code "$code"
exit "$code"
