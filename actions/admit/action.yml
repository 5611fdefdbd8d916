name: School admit
description: Check the sender, the hold and the limits, obey a command, claim an attempt and start its bookbag.

inputs:
  token:
    description: A token that may write contents, issues, pull requests and actions.
    default: ${{ github.token }}
  task:
    description: A stored task to take up, as a retry does.
  issue:
    description: The number of an issue to work on, whatever its labels.
  switch:
    description: "`hold` stops the whole school, and `release` lifts that."
  reason:
    description: "Why, with `switch: hold`."
  providers:
    description: Which default keys exist, such as `anthropic openai`. It matters only where the config names no model.

outputs:
  task:
    description: The task's id.
    value: ${{ steps.school.outputs.task }}
  state:
    description: "The task's state: `queued`, `working`, `done` or `held`."
    value: ${{ steps.school.outputs.state }}
  next:
    description: The first stage to run. Empty if there is no attempt, and `local` under act with no token.
    value: ${{ steps.school.outputs.next }}
  student:
    description: Who makes the attempt.
    value: ${{ steps.school.outputs.student }}
  owed:
    description: "`true` if `checkpoint` and `publish` must run, even with no attempt."
    value: ${{ steps.school.outputs.owed }}
  nix:
    description: "`true` if the gate needs Nix on this base."
    value: ${{ steps.school.outputs.nix }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh"
    - name: School admit
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_TASK: ${{ inputs.task }}
        SCHOOL_INPUT_ISSUE: ${{ inputs.issue }}
        SCHOOL_INPUT_SWITCH: ${{ inputs.switch }}
        SCHOOL_INPUT_REASON: ${{ inputs.reason }}
        SCHOOL_PROVIDERS: ${{ inputs.providers }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage admit
