name: School checkpoint
description: Commit the attempt's outcome, its candidate and what is owed to the state branch.

inputs:
  token:
    description: A token that may write contents and actions.
    default: ${{ github.token }}
  task:
    description: The `task` output of `admit`, for when the bookbag is lost or there was no attempt.
  jobs:
    description: "`toJSON(needs)`, by which a failed or cancelled job is named, and charged only what it can have spent."

outputs:
  outcome:
    description: The attempt's outcome, such as `accepted` or `rejected`.
    value: ${{ steps.school.outputs.outcome }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh"
    - name: School checkpoint
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_TASK: ${{ inputs.task }}
        SCHOOL_INPUT_JOBS: ${{ inputs.jobs }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage checkpoint
