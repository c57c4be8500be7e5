# shellcheck shell=bash
# The hashes that pack.sh publishes and download.sh checks.

# Reads standard input. macOS has only shasum.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Of all that the program is built from, in the current folder. A checkout on Windows adds carriage returns.
source_hash() {
  find Cargo.toml Cargo.lock src config -type f | LC_ALL=C sort | while IFS= read -r file; do
    printf '%s\0' "$file"
    cat "$file"
  done | LC_ALL=C tr -d '\r' | sha256
}
