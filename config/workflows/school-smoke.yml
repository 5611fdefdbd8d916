# Proves the loop and the gate on GitHub itself, with scripted students and no key. It pushes a demo project to the
# default branch, so it runs only in an otherwise empty repository whose name has the word `scratch` or `smoke`.
name: school-smoke

on:
  workflow_dispatch:

permissions: {}

jobs:
  smoke:
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    permissions:
      actions: write # start the loop and the gate
      contents: write # the demo project, the task, and deleting branches afterwards
      issues: write # open and close the demo's issue
      pull-requests: write # close the pull request
      statuses: read # check both statuses
    concurrency:
      group: school-smoke
      cancel-in-progress: false
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - uses: school-core/loop/actions/smoke@v1
