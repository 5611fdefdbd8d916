name: School environment
description: Internal. Set the default branch up, and save its environments in Actions' cache for other jobs to restore.

inputs:
  token:
    description: A token that may read contents.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Set up the school
      id: setup
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" sandbox
    - if: steps.setup.outputs.lacks-nix == 'true'
      uses: cachix/install-nix-action@630ae543ea3a38a9a4166f03376c02c50f408342 # v31.11.0
      with:
        set_as_trusted_user: false
    - name: School environment
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage environment
    - if: steps.school.outputs.key != '' && steps.setup.outputs.environments != ''
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.setup.outputs.environments }}
        key: ${{ steps.school.outputs.key }}
