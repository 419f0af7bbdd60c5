# shellcheck shell=bash source-path=SCRIPTDIR
# Finds, downloads or builds loopproof, and gives its path as the output "program". PATH stays as it is.
. "$(dirname "$0")/common.sh"

# download FOLDER fails where the Action's ref is no release with an archive for this machine.
download() {
  local system cpu wanted actual
  case $RUNNER_OS in Linux) system=linux ;; macOS) system=darwin ;; *) return 1 ;; esac
  case $RUNNER_ARCH in X64) cpu=amd64 ;; ARM64) cpu=arm64 ;; *) return 1 ;; esac
  [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+[-.0-9a-z]*$ ]] || return 1
  local -r name="loopproof_${ACTION_REF#v}_${system}_$cpu" from="$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF"
  curl -fsSL --retry 3 -o "$1/SHA256SUMS" "$from/SHA256SUMS" -o "$1/archive" "$from/$name.tar.gz" --fail-early || return 1
  wanted=$(awk -v file="$name.tar.gz" '$2 == file { print $1 }' "$1/SHA256SUMS")
  actual=$({ if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; } <"$1/archive")
  [[ ${actual%% *} == "$wanted" ]] || fail "$name.tar.gz does not match the release's SHA256SUMS. Run the job again, or use another release."
  tar -xzf "$1/archive" -C "$1" --strip-components=1 "$name/loopproof"
}

# build FOLDER leaves the project's own Go version and settings alone.
build() {
  command -v go >/dev/null || fail "loopproof could not be downloaded, and building it needs Go. Use the Action at a release's tag, install Go first, or set program."
  GOTOOLCHAIN=auto GOFLAGS='' GOWORK=off GOOS='' GOARCH='' CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$1/" ./cmd/loopproof
}

if [[ -n $PROGRAM ]]; then
  program=$(type -P -- "$PROGRAM") || fail "there is no program $PROGRAM. Install it in an earlier step, or leave that input out."
  program=$(cd "$(dirname "$program")" && pwd)/$(basename "$program")
else
  folder=$(mktemp -d "$RUNNER_TEMP/loopproof.XXXXXX")
  download "$folder" || build "$folder"
  program=$folder/loopproof
fi
output program "$program"
