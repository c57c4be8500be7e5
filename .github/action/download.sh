#!/usr/bin/env bash
# Installs the release that matches the Action's own version, where there is one.
# Outputs: binary, root and key (where the program belongs, and its cache key), and installed.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

# Reads standard input. macOS has only shasum.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

source_hash() {
  find Cargo.toml Cargo.lock src config -type f | LC_ALL=C sort | while IFS= read -r file; do
    printf '%s\0' "$file"
    cat "$file"
  done | sha256
}

fetch() {
  curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 \
    --output "$scratch/$1" "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version/$1"
}

finish() {
  printf 'binary=%s\nroot=%s\nkey=%s\ninstalled=%s\n' "$root/bin/$program" "$root" "$key" "$1" >>"$GITHUB_OUTPUT"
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
# A binary built here links to this runner image's C library, so the image is part of the key.
key=tagbuoy-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-host}-$(source_hash)
root=$RUNNER_TEMP/$key

[[ ! -x $root/bin/$program ]] || finish true "An earlier step installed tagbuoy $version."
[[ -n $target ]] || finish false "No release is built for $RUNNER_OS $RUNNER_ARCH; building from source."
# v1.2.3, v1.2 and v1 name a release. A branch or a commit may hold other code under the same version number.
if [[ -z ${ACTION_REPOSITORY:-} || v$version. != "${ACTION_REF:-}".* ]]; then
  finish false "The Action is not pinned to release v$version; building from source."
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
archive=tagbuoy-v$version-$target.tar.gz
fetch "$archive" || finish false "$archive could not be downloaded; building from source."
fetch "$archive.sha256" || fail "The checksum of $archive could not be downloaded, so the archive was not used."
if [[ $(sha256 <"$scratch/$archive") != "$(cut -d ' ' -f 1 "$scratch/$archive.sha256")" ]]; then
  fail "$archive does not match its checksum, so it was not used."
fi

tar -xzf "$scratch/$archive" -C "$scratch" "$program"
mkdir -p "$root/bin"
mv "$scratch/$program" "$root/bin/"
finish true "Installed tagbuoy $version; its checksum is right."
