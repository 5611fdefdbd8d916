name: School setup
description: Install the toolkit, bubblewrap and, where the gate needs it, Nix. The other actions install the first two themselves.

inputs:
  nix:
    description: "`true`, `false`, or `auto` for wherever the checked-out flake has a `verifyShell`."
    default: auto
  cache:
    description: "`true` restores the default branch's environments from Actions' cache. Not for a job that can write."
    default: "false"

outputs:
  school:
    description: The path of the `school` program.
    value: ${{ runner.temp }}/school-bin/school

runs:
  using: composite
  steps:
    - name: Set up the school
      id: setup
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh" sandbox
    - if: inputs.nix == 'auto' && steps.setup.outputs.lacks-nix == 'true' || inputs.nix == 'true' && steps.setup.outputs.has-nix != 'true'
      uses: cachix/install-nix-action@630ae543ea3a38a9a4166f03376c02c50f408342 # v31.11.0
      with:
        set_as_trusted_user: false
    - if: steps.setup.outputs.environments != '' && inputs.cache == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.setup.outputs.environments }}
        key: school-environments-newest # no entry has this key, so the prefix decides
        restore-keys: school-environments-
