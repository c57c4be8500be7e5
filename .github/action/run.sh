#!/usr/bin/env bash
# Turns the Action's inputs into arguments and runs BINARY once. It writes the step's summary and outputs itself.
set -euo pipefail

fail() {
  echo "::error title=tagbuoy::$1"
  echo exit-code=2 >>"$GITHUB_OUTPUT"
  exit 2
}

# Usage: add_lines PREFIX TEXT. Adds an argument for each line that is not blank.
add_lines() {
  local line
  while read -r line; do
    [[ -z $line ]] || arguments+=("$1$line")
  done <<<"${2//$'\r'/}"
}

# Usage: add_words INPUT_NAME TEXT. xargs honours quotes and, unlike the shell, expands and runs nothing.
add_words() {
  local words
  words=$(xargs printf '%s\n' <<<"$2") || fail "The input '$1' has an unclosed quote."
  add_lines "" "$words"
}

arguments=()
add_words command "${INPUT_COMMAND:-check}"
command=${arguments[0]:-}
arguments+=(--format github)
# A workflow may give every step the same inputs, and tagbuoy refuses a flag that its command has no use for.
[[ $command == preflight ]] || add_lines --image= "$(tr ', \t' '[\n*]' <<<"${INPUT_IMAGES:-}")"
add_lines --config= "${INPUT_CONFIG:-}"
add_lines --since= "${INPUT_SINCE:-}"
[[ -z ${INPUT_RUN:-} ]] || arguments+=("--run=$INPUT_RUN")
# A misspelt "true" must not turn a rehearsal into a release.
case ${INPUT_DRY_RUN:-false} in
  true | True | TRUE) [[ $command =~ ^(list|check|resolve|audit|preflight)$ ]] || arguments+=(--dry-run) ;;
  false | False | FALSE) ;;
  *) fail "The input 'dry-run' must be true or false." ;;
esac
case ${INPUT_PUBLISHED:-false} in
  true | True | TRUE) arguments+=(--published) ;;
  false | False | FALSE) ;;
  *) fail "The input 'published' must be true or false." ;;
esac
add_words args "${INPUT_ARGS:-}"
case ${INPUT_PATHS:-} in
  "") ;;
  *$'\n'*) arguments+=(--) && add_lines "" "$INPUT_PATHS" ;;
  *) arguments+=(--) && add_words paths "$INPUT_PATHS" ;;
esac

cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null || fail "The input 'working-directory' names no folder."
exec "$BINARY" "${arguments[@]}"
