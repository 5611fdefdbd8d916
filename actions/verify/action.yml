name: School verify
description: Run the gate on the bookbag's patch, or on the change from `base` to `head`.

inputs:
  token:
    description: A token that may read contents.
    default: ${{ github.token }}
  base:
    description: "To verify a change with no bookbag: the commit, branch or tag that it starts from, and that gives the config."
  head:
    description: "With `base`: the changed commit. The default is the one that is checked out."
  fetch-token:
    description: A secret for private packages. Only `verify.fetch` gets it.

outputs:
  next:
    description: The stage that comes next. Empty when only `checkpoint` is left.
    value: ${{ steps.school.outputs.next }}
  verdict:
    description: "`verified`, `unproven`, `failed` or `unrunnable`. Empty if the gate did not run."
    value: ${{ steps.school.outputs.verdict }}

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
    - name: School verify
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_BASE: ${{ inputs.base }}
        SCHOOL_INPUT_HEAD: ${{ inputs.head }}
        SCHOOL_FETCH_TOKEN: ${{ inputs.fetch-token }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage verify
