name: School audit
description: Probe every control on a scratch repository. The step fails if one is broken.

inputs:
  token:
    description: A token that may read contents.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" sandbox
    - name: School audit
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: exec "$RUNNER_TEMP/school-bin/school" audit
