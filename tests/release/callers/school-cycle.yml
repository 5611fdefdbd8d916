# Picks up whatever an event missed. Every five minutes is safe, but a private repository pays a minute for each run.
name: school-cycle

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  school:
    uses: school-core/loop/.github/workflows/school-cycle.yml@v1
    permissions:
      actions: write # start retries, ask whether a run is alive, delete a sensitive task's artifacts
      contents: write # the state branch and the work's branch
      issues: write # comments
      pull-requests: write # the pull request and the judges' advice
      statuses: write # school/verify and school/review
    with:
      app-client-id: ${{ vars.SCHOOL_APP_CLIENT_ID }}
    secrets:
      SCHOOL_WEBHOOK_URL: ${{ secrets.SCHOOL_WEBHOOK_URL }}
      AGENTMAIL_API_KEY: ${{ secrets.AGENTMAIL_API_KEY }}
      SCHOOL_APP_PRIVATE_KEY: ${{ secrets.SCHOOL_APP_PRIVATE_KEY }}
