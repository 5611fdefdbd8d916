name: School smoke test
description: In a scratch repository, take the demo through the loop and the gate with scripted students, then clean up.

inputs:
  token:
    description: A token that may write actions, contents, issues and pull requests, and read statuses.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh"
    - name: School smoke test
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage smoke
