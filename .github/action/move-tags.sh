#!/usr/bin/env bash
# Usage: move-tags.sh vX.Y.Z
# Points vX and vX.Y on origin at that release, unless a later one is in their range. Needs every tag in the clone.
set -euo pipefail
release=$1

for floating in "${release%.*}" "${release%%.*}"; do
  newest=$(git tag --list "$floating.*" --sort=version:refname | grep -E '^v[0-9]+\.[0-9]+\.[0-9]+$' | tail -n 1)
  if [[ $newest == "$release" ]]; then
    git push --force origin "$release^{commit}:refs/tags/$floating"
  fi
done
