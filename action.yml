name: tagbuoy
description: Check that every image in your deploy files exists, publish floating tags, and keep release branches on them
branding:
  icon: anchor
  color: orange

inputs:
  command:
    description: The command, then its flags, such as `check`, `audit` or `release --pr`.
    default: check
  paths:
    description: Files and folders to read, one a line or separated by spaces. The default is everything.
    default: ""
  images:
    description: The repositories that this project publishes, in place of the config's.
    default: ""
  config:
    description: The config file. The default is tagbuoy.toml at the repository's root.
    default: ""
  token:
    description: The token for the API of the forge that runs the job, and for GitHub's container registry.
    default: ${{ github.token }}
  dry-run:
    description: When true, show the plan and change nothing.
    default: "false"
  since:
    description: Fail only on findings that are new since the merge base with this ref. `auto` takes a pull request's base.
    default: ""
  published:
    description: When true, `check` reads the newest release of each supported line, in place of the checkout.
    default: "false"
  run:
    description: For `release`, a shell command such as `make manifests`, to run after each branch's edits. What it changes is committed with them.
    default: ""
  args:
    description: More arguments. Quotes group words; nothing is expanded.
    default: ""
  working-directory:
    description: Where to run.
    default: "."

outputs:
  report:
    description: The path of the JSON report.
    value: ${{ steps.run.outputs.report }}
  sarif:
    description: The path of the same report as SARIF, for code scanning.
    value: ${{ steps.run.outputs.sarif }}
  changed:
    description: Whether a tag, file, branch or pull request was changed, as `true` or `false`.
    value: ${{ steps.run.outputs.changed }}
  tags:
    description: The tags that were published, as a JSON array of `repository:tag`.
    value: ${{ steps.run.outputs.tags }}
  pull-requests:
    description: The pull requests, as a JSON array of objects with `base`, `head`, `url` and `action`.
    value: ${{ steps.run.outputs.pull-requests }}
  exit-code:
    description: The exit code of tagbuoy.
    value: ${{ steps.run.outputs.exit-code }}
  binary:
    description: The path of the tagbuoy program, for later steps.
    value: ${{ steps.download.outputs.binary }}

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/download.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}

    - id: build
      if: steps.download.outputs.installed != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh"
      env:
        INSTALL_ROOT: ${{ steps.download.outputs.root }}

    - id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/run.sh"
      env:
        BINARY: ${{ steps.download.outputs.binary }}
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_IMAGES: ${{ inputs.images }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_PUBLISHED: ${{ inputs.published }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
