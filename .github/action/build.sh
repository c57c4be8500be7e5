#!/usr/bin/env bash
# Builds the Action's own source into INSTALL_ROOT.
set -euo pipefail

if ! command -v cargo >/dev/null; then
  echo "::error title=tagbuoy::Building tagbuoy needs Rust. Install it first, or pin the Action to a release."
  exit 1
fi

# Away from the workspace, whose rust-toolchain.toml and .cargo/ are another project's.
cd "$GITHUB_ACTION_PATH"
cargo install --locked --path . --root "$INSTALL_ROOT" --target-dir "$RUNNER_TEMP/tagbuoy-build"
