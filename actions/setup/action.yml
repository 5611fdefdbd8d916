name: School setup
description: Install the toolkit, bubblewrap and, where the gate needs it, Nix. The other actions install the first two themselves.

inputs:
  nix:
    description: "`true`, `false`, or `auto` for wherever the checked-out flake has a `verifyShell`."
    default: auto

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
