name: School preflight
description: Before any spend, show that there is a sandbox and that the base's tests can be collected.

inputs:
  token:
    description: A token that may read contents.
    default: ${{ github.token }}
  fetch-token:
    description: A secret for private packages. Only `verify.fetch` gets it.

outputs:
  next:
    description: The stage that comes next. Empty when only `checkpoint` is left.
    value: ${{ steps.school.outputs.next }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" sandbox
    - name: School preflight
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_FETCH_TOKEN: ${{ inputs.fetch-token }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage preflight
