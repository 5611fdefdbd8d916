name: School audit
description: Probe every control on a scratch repository. If one is broken, open an issue, post to the webhook and fail.

inputs:
  token:
    description: A token that may write contents and issues.
    default: ${{ github.token }}
  webhook-url:
    description: A Slack-compatible webhook for notices.

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" sandbox mail
    - name: School audit
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_WEBHOOK_URL: ${{ inputs.webhook-url }}
      run: exec "$RUNNER_TEMP/school-bin/school" audit --notify
