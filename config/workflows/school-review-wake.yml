# Only a wake-up for school.yml. A pull request can rewrite this file, so nothing that its run says is believed.
name: school-review-wake

on:
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  wake:
    # A skipped job costs nothing, and wakes nothing.
    if: >-
      github.event.sender.type != 'Bot' && github.event.pull_request.head.repo.full_name == github.repository &&
      (startsWith(github.event.review.body, '/fix') || startsWith(github.event.review.body, '/school fix') ||
      startsWith(github.event.comment.body, '/fix') || startsWith(github.event.comment.body, '/school fix') ||
      startsWith(github.event.pull_request.head.ref, 'school/') &&
      (github.event.review.state == 'changes_requested' || github.event.review.state == 'approved'))
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions: {}
    steps:
      - run: echo "The workflow school reads the review."
