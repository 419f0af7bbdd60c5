# shellcheck shell=bash source-path=SCRIPTDIR
# Fetches the commit that the change starts from, and gives it as the output "commit".
. "$(dirname "$0")/common.sh"

head=$(git rev-parse --verify --quiet HEAD 2>/dev/null) || fail "git finds no commit in $PWD. Check the repository out first, with git installed."
shallow=$(git rev-parse --is-shallow-repository)

# fetch [OPTION] REF keeps the token off the command line and out of the clone's settings.
# The empty header replaces any that the checkout left, since the server refuses two.
fetch() (
  if [[ -n $TOKEN ]]; then
    local -r key="http.$GITHUB_SERVER_URL/.extraheader" n=${GIT_CONFIG_COUNT:-0}
    export "GIT_CONFIG_KEY_$n=$key" "GIT_CONFIG_VALUE_$n=" "GIT_CONFIG_KEY_$((n + 1))=$key" "GIT_CONFIG_COUNT=$((n + 2))" \
      "GIT_CONFIG_VALUE_$((n + 1))=Authorization: basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')"
  fi
  said=$(GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules "${@:1:$#-1}" origin "${!#}" 2>&1) ||
    fail "cannot fetch ${!#}. Set base to a branch, a tag or a full commit hash, and let the job read the repository's contents."$'\n'"$said"
)

# GitHub merges a pull request into its base, so two commits are all that is needed.
if [[ -z $BASE && $GITHUB_REF == refs/pull/*/merge && $head == "$GITHUB_SHA" ]]; then
  [[ $shallow == false ]] || fetch --deepen=1 "$head"
  output commit "$(git rev-parse --verify 'HEAD^1')"
  exit
fi

base=${BASE:-${GITHUB_BASE_REF:-$QUEUE_BASE}}
if [[ -z $base && $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" && $PUSHED_ONTO == *[^0]* ]]; then
  base=$PUSHED_ONTO
fi
base=${base:-$DEFAULT_BRANCH}
base=${base#origin/}
if [[ $base == [-+]* ]] || ! git check-ref-format --allow-onelevel "$base"; then
  fail "\"$base\" is no base. Set base to a branch, a tag or a full commit hash."
fi

# Only the whole history shows for certain where the change forked.
[[ $shallow == false ]] || fetch --unshallow "$head"
fetch "$base"
fork=$(git merge-base FETCH_HEAD HEAD) || fail "$base shares no history with this commit. Set base to where the change starts."
output commit "$fork"
