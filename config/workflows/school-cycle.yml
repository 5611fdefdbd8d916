# Picks up whatever an event missed, once a day. While a task waits, school-timer.yml does the same every hour.
name: school-cycle

on:
  schedule:
    - cron: "17 0 * * *"
  push: # when the school is set up or its config changes
    paths: [.github/workflows/school-cycle.yml, .github/school.yml]
  workflow_dispatch:

permissions: {}

jobs:
  school:
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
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
