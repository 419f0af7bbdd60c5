#!/bin/sh
# Moves a project's own ledger into loopproof. It calls no model and no network,
# and works on a copy with a state folder of its own.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")" "$work/project"
cd "$work/project"
export LOOPPROOF_HOME="$work/state"

# budget CODE ARGS... shows a command, runs it, and stops unless it exits so.
budget() {
	want=$1
	shift
	printf '\n$ loopproof budget %s\n' "$*"
	code=0
	loopproof budget "$@" || code=$?
	[ "$code" -eq "$want" ] || { echo "exited $code, not $want" >&2; exit 1; }
}

# The two calls that failed count too, so expecting five imports nothing.
budget 18 import --from calls.csv --expect-used 5
budget 0 import --from calls.csv --expect-used 7 --expect-remaining 1
budget 0 import --from calls.csv --expect-used 7 --expect-remaining 1

# One call is left. After it, another name does not help.
budget 0 reserve --phase builder --call-id may/1/build
budget 18 reserve --phase critic --call-id may/1/review
budget 18 reserve --phase critic --call-id may/1/review --scope lighthouse-2

# Nor does a higher limit, until the owner puts it on the record.
sed 's/"max_calls": 8/"max_calls": 10/' loopproof.json >edited && mv edited loopproof.json
budget 18 reserve --phase critic --call-id may/1/review
budget 0 amend --reason lantern-needs-two-reviews
budget 0 reserve --phase critic --call-id may/1/review
