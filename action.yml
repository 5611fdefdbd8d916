name: School loop
description: Label an issue, get a pull request that is proven, not claimed. The whole loop in one job.
branding:
  icon: check-circle
  color: green

inputs:
  token:
    description: A token that may write contents, issues, pull requests, statuses and actions.
    default: ${{ github.token }}
  task:
    description: A stored task to take up, as a retry does.
  issue:
    description: The number of an issue to work on, whatever its labels.
  switch:
    description: "`hold` stops the whole school, and `release` lifts that."
  reason:
    description: "Why, with `switch: hold`."
  anthropic-api-key:
    description: The key for Anthropic's models.
  openai-api-key:
    description: The key for OpenAI's models.
  openrouter-api-key:
    description: "The key for models with `key_env: OPENROUTER_API_KEY`."
  keys:
    description: NAME=value lines, for models with any other `key_env`.
  fetch-token:
    description: A secret for private packages. Only `verify.fetch` gets it.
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
  patch:
    description: "Under act with no token: the path of the patch."
    value: ${{ steps.school.outputs.patch }}

runs:
  using: composite
  steps:
    - name: Set up the school
      id: setup
      shell: bash
      env:
        MAIL: ${{ inputs.agentmail-api-key != '' && 'mail' || '' }}
      run: bash "$GITHUB_ACTION_PATH/actions/setup/install.sh" sandbox "$MAIL"
    - if: steps.setup.outputs.lacks-nix == 'true'
      uses: cachix/install-nix-action@630ae543ea3a38a9a4166f03376c02c50f408342 # v31.11.0
      with:
        set_as_trusted_user: false
    - name: School loop
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_TASK: ${{ inputs.task }}
        SCHOOL_INPUT_ISSUE: ${{ inputs.issue }}
        SCHOOL_INPUT_SWITCH: ${{ inputs.switch }}
        SCHOOL_INPUT_REASON: ${{ inputs.reason }}
        SCHOOL_FETCH_TOKEN: ${{ inputs.fetch-token }}
        SCHOOL_WEBHOOK_URL: ${{ inputs.webhook-url }}
        AGENTMAIL_API_KEY: ${{ inputs.agentmail-api-key }}
        SCHOOL_KEYS: |
          ANTHROPIC_API_KEY=${{ inputs.anthropic-api-key }}
          OPENAI_API_KEY=${{ inputs.openai-api-key }}
          OPENROUTER_API_KEY=${{ inputs.openrouter-api-key }}
          ${{ inputs.keys }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage run
