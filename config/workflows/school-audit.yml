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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: school-core/loop/actions/audit@v1
        with:
          webhook-url: ${{ secrets.SCHOOL_WEBHOOK_URL }}
