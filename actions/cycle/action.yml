name: School cycle
description: Do what is owed, sweep dead claims, find lost labels and start queued tasks.

inputs:
  token:
    description: A token that may write contents, issues, pull requests, statuses and actions.
    default: ${{ github.token }}
  webhook-url:
    description: A Slack-compatible webhook for notices.
  agentmail-api-key:
    description: The key for notices and replies by AgentMail.

outputs:
  started:
    description: The tasks that were started, separated by spaces.
    value: ${{ steps.school.outputs.started }}
  idle:
    description: "`true` if there was nothing to do."
    value: ${{ steps.school.outputs.idle }}
  build:
    description: "`true` if the repository is in use, and Actions' cache lacks its environments."
    value: ${{ steps.cached.outcome == 'success' && steps.cached.outputs.cache-hit != 'true' }}

runs:
  using: composite
  steps:
    - name: Set up the school
      id: setup
      shell: bash
      env:
        MAIL: ${{ inputs.agentmail-api-key != '' && 'mail' || '' }}
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" "$MAIL"
    - name: School cycle
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_WEBHOOK_URL: ${{ inputs.webhook-url }}
        AGENTMAIL_API_KEY: ${{ inputs.agentmail-api-key }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage cycle
    - id: cached
      if: steps.school.outputs.key != '' && steps.setup.outputs.environments != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.setup.outputs.environments }}
        key: ${{ steps.school.outputs.key }}
        lookup-only: true
