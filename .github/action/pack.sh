#!/usr/bin/env bash
# Usage: pack.sh BUILD_FOLDER TAG TARGET OUTPUT_FOLDER
# Makes the archive, its checksum and its source's hash, which download.sh looks for in a release.
set -euo pipefail
build=$(cd "$1" && pwd) tag=$2 target=$3 output=$4
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=.github/action/hashes.sh
source "$project/.github/action/hashes.sh"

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
echo "$(sha256 <"$archive")  $archive" >"$archive.sha256"
(cd "$project" && source_hash) >"$archive.source"
