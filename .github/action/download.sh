#!/usr/bin/env bash
# Installs the release that matches the Action's own version, where there is one.
# Outputs: binary and root (where the program belongs), and installed.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

# shellcheck source=.github/action/hashes.sh
source .github/action/hashes.sh

fetch() {
  curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 \
    --output "$scratch/$1" "$GITHUB_SERVER_URL/$repository/releases/download/v$version/$1"
}

finish() {
  printf 'binary=%s\nroot=%s\ninstalled=%s\n' "$root/bin/$program" "$root" "$1" >>"$GITHUB_OUTPUT"
  echo "$2"
  exit 0
}

fail() {
  echo "::error title=tagbuoy::$1"
  exit 1
}

program=tagbuoy
[[ $RUNNER_OS != Windows ]] || program=tagbuoy.exe
case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-musl ;;
  Linux-ARM64) target=aarch64-unknown-linux-musl ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  *) target= ;;
esac

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml | head -n 1)
own_source=$(source_hash)
root=$RUNNER_TEMP/tagbuoy-$own_source

# Inside another composite Action, the runner gives that one's repository and ref. Our own folder tells the truth.
repository=${ACTION_REPOSITORY:-} ref=${ACTION_REF:-}
if [[ ${GITHUB_ACTION_PATH//\\//} =~ /_actions/([^/]+/[^/]+)/(.*[^/]) ]]; then
  repository=${BASH_REMATCH[1]} ref=${BASH_REMATCH[2]}
fi

[[ ! -x $root/bin/$program ]] || finish true "An earlier step installed tagbuoy $version."
[[ -n $target ]] || finish false "No release is built for $RUNNER_OS $RUNNER_ARCH; building from source."
[[ -n $repository ]] || finish false "The Action is a local one; building from source."
# There the Action comes from another server, and on this one its name may be anyone's.
[[ -z ${GITEA_ACTIONS:-}${FORGEJO_ACTIONS:-} ]] || finish false "This is no GitHub runner; building from source."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
archive=tagbuoy-v$version-$target.tar.gz
# v1.2.3, v1.2 and v1 name a release. A commit or a branch may hold other code under the same version number.
if [[ v$version. != "$ref".* ]] && ! { fetch "$archive.source" && [[ $(<"$scratch/$archive.source") == "$own_source" ]]; }; then
  finish false "The Action's source is not that of release v$version; building from source."
fi

fetch "$archive" || finish false "$archive could not be downloaded; building from source."
# A server that wants a login answers with its sign-in page.
if [[ $(head -c 2 "$scratch/$archive" | od -An -tx1 | tr -d ' \n') != 1f8b ]]; then
  finish false "The server sent something else than $archive; building from source."
fi
fetch "$archive.sha256" || fail "The checksum of $archive could not be downloaded, so the archive was not used."
if [[ $(sha256 <"$scratch/$archive") != "$(cut -d ' ' -f 1 "$scratch/$archive.sha256")" ]]; then
  fail "$archive does not match its checksum, so it was not used."
fi

tar -xzf "$scratch/$archive" -C "$scratch" "$program"
mkdir -p "$root/bin"
mv "$scratch/$program" "$root/bin/"
finish true "Installed tagbuoy $version; its checksum is right."
