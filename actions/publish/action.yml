name: School publish
description: "Do what is owed: branch, statuses, pull request, comment, notices, and the next attempt."

inputs:
  token:
    description: A token that may write contents, issues, pull requests, statuses and actions.
    default: ${{ github.token }}
  task:
    description: The `task` output of `admit`, for when the bookbag is lost or there was no attempt.
  webhook-url:
    description: A Slack-compatible webhook for notices.
  agentmail-api-key:
    description: The key for notices and replies by AgentMail.

outputs:
  task:
    description: The task's id.
    value: ${{ steps.school.outputs.task }}
  state:
    description: "The task's state: `queued`, `working`, `done` or `held`."
    value: ${{ steps.school.outputs.state }}
  branch:
    description: The branch that holds the work, if it was published.
    value: ${{ steps.school.outputs.branch }}
  pull-request:
    description: The pull request's address, if there is one.
    value: ${{ steps.school.outputs.pull-request }}
  cost-usd:
    description: What the task has cost so far in dollars, or `unknown`.
    value: ${{ steps.school.outputs.cost-usd }}
  tokens:
    description: The tokens that the task has used so far.
    value: ${{ steps.school.outputs.tokens }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      env:
        MAIL: ${{ inputs.agentmail-api-key != '' && 'mail' || '' }}
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" "$MAIL"
    - name: School publish
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_TASK: ${{ inputs.task }}
        SCHOOL_WEBHOOK_URL: ${{ inputs.webhook-url }}
        AGENTMAIL_API_KEY: ${{ inputs.agentmail-api-key }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage publish
