name: loopproof verify
description: Run the project's checks on a change, judge it, and annotate the lines concerned.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: >-
      The branch, tag or full commit hash that the change starts from. Default: the pull request's or merge queue's base;
      for a push to the default branch, the commit before it; else the default branch.
  args:
    description: More arguments for `loopproof verify`, one to a line. No shell reads them.
  working-directory:
    description: The project's folder.
    default: .
  program:
    description: A loopproof that you have installed. By default the Action downloads its own release, or else builds itself with Go.
  token:
    description: Fetches the base into a shallow clone. The checks do not get it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if the change is proven or qualified, 11 if it needs approval, and 13 if it is unproven.
    value: ${{ steps.verify.outputs.exit-code }}

# Every value reaches a script as a variable, so that none can become a command.
runs:
  using: composite
  steps:
    - id: install
      name: Install loopproof
      shell: bash
      env:
        PROGRAM: ${{ inputs.program }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - id: base
      name: Fetch the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        TOKEN: ${{ inputs.token }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        PUSHED_ONTO: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: bash "$GITHUB_ACTION_PATH/action/base.sh"
    - id: verify
      name: Verify the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LOOPPROOF_PROGRAM: ${{ steps.install.outputs.program }}
        LOOPPROOF_BASE: ${{ steps.base.outputs.commit }}
        LOOPPROOF_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/verify.sh"
