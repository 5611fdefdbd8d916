# Probes every control once a week, with the audit's own scripts and no model. A broken one opens an issue.
name: school-audit

on:
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # the result, on the state branch, for the board
      issues: write # the alarm
    concurrency:
      group: school-audit
      cancel-in-progress: false
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - uses: school-core/loop/actions/audit@v1
        with:
          webhook-url: ${{ secrets.SCHOOL_WEBHOOK_URL }}
