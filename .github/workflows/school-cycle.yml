# The scheduled reconcile. It spends nothing itself: work is started by dispatching the caller's school.yml.
name: school-cycle

on:
  workflow_call:
    inputs:
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04
      app-client-id:
        description: Publish as this GitHub App, so that your own CI runs on the pull request and the statuses can be pinned.
        type: string
        default: ""
    secrets:
      SCHOOL_WEBHOOK_URL:
        description: A Slack-compatible webhook for notices.
        required: false
      AGENTMAIL_API_KEY:
        description: The key for notices and replies by AgentMail.
        required: false
      SCHOOL_APP_PRIVATE_KEY:
        description: The private key of the App named by `app-client-id`.
        required: false

permissions: {}

env:
  SCHOOL_DISPOSABLE_RUNNER: ${{ vars.SCHOOL_DISPOSABLE_RUNNER }}

jobs:
  cycle:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    permissions:
      actions: write # start tasks and gates, switch the timer, ask whether a run is alive
      contents: write # the state branch and the work's branch
      issues: write # comments
      pull-requests: write # the pull request and the judges' advice
      statuses: write # school/verify and school/review
    concurrency:
      group: school-cycle
      cancel-in-progress: false
    env:
      CREW_MAX_PER_CYCLE: ${{ vars.CREW_MAX_PER_CYCLE }}
    outputs:
      build: ${{ steps.cycle.outputs.build }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - id: app
        if: inputs.app-client-id != ''
        uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        with:
          client-id: ${{ inputs.app-client-id }}
          private-key: ${{ secrets.SCHOOL_APP_PRIVATE_KEY }}
          permission-actions: write
          permission-contents: write
          permission-issues: write
          permission-pull-requests: write
          permission-statuses: write
      - id: cycle
        uses: school-core/loop/actions/cycle@v1
        with:
          token: ${{ steps.app.outputs.token || github.token }}
          webhook-url: ${{ secrets.SCHOOL_WEBHOOK_URL }}
          agentmail-api-key: ${{ secrets.AGENTMAIL_API_KEY }}
      - if: always() && steps.cycle.outputs.idle != 'true'
        uses: school-core/loop/actions/board@v1
        continue-on-error: true # the run's colour is about the work

  # The only job that writes Actions' cache. It runs the default branch's set-up, in the sandbox, and names no secret.
  environment:
    needs: cycle
    if: needs.cycle.outputs.build == 'true'
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 60
    permissions:
      contents: read
    concurrency:
      group: school-environment
      cancel-in-progress: false
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - uses: school-core/loop/actions/environment@v1
