#!/usr/bin/env bash
# Usage: pack.sh BUILD_FOLDER TAG TARGET OUTPUT_FOLDER
# Makes the archive and the checksum that download.sh looks for in a release.
set -euo pipefail
build=$(cd "$1" && pwd) tag=$2 target=$3 output=$4
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

program=tagbuoy
[[ $target != *windows* ]] || program=tagbuoy.exe
version=$("$build/$program" --version)
if [[ $version != "tagbuoy ${tag#v}" ]]; then
  echo "error: the tag is $tag, but the program says: $version" >&2
  exit 1
fi

mkdir -p "$output"
cd "$output"
archive=tagbuoy-$tag-$target.tar.gz
tar -czf "$archive" -C "$build" "$program" -C "$project" LICENSE
if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi >"$archive.sha256"
