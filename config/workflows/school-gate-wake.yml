# Only a wake-up for school-gate.yml. A pull request can rewrite this file, so nothing that its run says is believed.
name: school-gate-wake

on:
  pull_request:
    types: [opened, reopened, synchronize, edited]
  merge_group:

permissions: {}

jobs:
  wake:
    # Of all edits, only a change of the base branch matters.
    if: github.event.action != 'edited' || github.event.changes.base
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions: {}
    steps:
      - run: echo "The verdict comes from the workflow school-gate."
