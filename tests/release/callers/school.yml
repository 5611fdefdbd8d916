# Label an issue `school`, get a pull request. Retries dispatch this file, so keep its `task` input.
name: school
run-name: school ${{ inputs.task || inputs.issue || github.event.issue.number || inputs.switch }}

on:
  issues:
    types: [labeled, unlabeled]
  issue_comment: # zizmor: ignore[dangerous-triggers] only a writer's command counts, and no PR is checked out
    types: [created]
  workflow_dispatch:
    inputs:
      switch:
        description: Hold or release the whole school
        type: choice
        options: [none, hold, release]
        default: none
      reason:
        description: Why it is held
        type: string
      issue:
        description: Or work on the issue with this number
        type: string
      task:
        description: Used by the school's own retries
        type: string

permissions: {}

jobs:
  school:
    uses: school-core/loop/.github/workflows/school-loop.yml@v1
    permissions:
      actions: write # start retries, ask whether a run is alive, delete a sensitive task's artifacts
      contents: write # the state branch and the work's branch
      issues: write # comments
      pull-requests: write # the pull request and the judges' advice
      statuses: write # school/verify and school/review
    with:
      task: ${{ inputs.task }}
      issue: ${{ inputs.issue }}
      switch: ${{ inputs.switch }}
      reason: ${{ inputs.reason }}
      app-client-id: ${{ vars.SCHOOL_APP_CLIENT_ID }}
    secrets:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
      SCHOOL_KEYS: ${{ secrets.SCHOOL_KEYS }}
      SCHOOL_FETCH_TOKEN: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      SCHOOL_WEBHOOK_URL: ${{ secrets.SCHOOL_WEBHOOK_URL }}
      AGENTMAIL_API_KEY: ${{ secrets.AGENTMAIL_API_KEY }}
      SCHOOL_APP_PRIVATE_KEY: ${{ secrets.SCHOOL_APP_PRIVATE_KEY }}
