# Posts school/verify and school/review on every pull request, and in the merge queue.
name: school-gate
run-name: school-gate ${{ inputs.pull || github.event.workflow_run.head_sha }}

on: # zizmor: ignore[dangerous-triggers] the jobs that can write run none of the pull request's code
  workflow_run:
    workflows: [school-gate-wake]
    types: [completed]
  workflow_dispatch:
    inputs:
      pull:
        description: The pull request's number
        type: string
        required: true
      commit:
        description: For a fork, the full id of the head commit that you have read and trust with your keys
        type: string

permissions: {}

jobs:
  school:
    if: github.event.workflow_run.conclusion != 'skipped' && github.event.workflow_run.conclusion != 'action_required'
    uses: school-core/loop/.github/workflows/school-gate.yml@v1
    concurrency:
      group: school-gate-${{ inputs.pull || github.event.workflow_run.head_sha }}
      cancel-in-progress: false
    permissions:
      contents: write # what judges cost, on the state branch
      pull-requests: read # find the pull request
      statuses: write # school/verify and school/review
    with:
      pull: ${{ inputs.pull }}
      commit: ${{ inputs.commit }}
      app-client-id: ${{ vars.SCHOOL_APP_CLIENT_ID }}
      providers-given: true
    secrets:
      # Which keys exist, for the jobs that may not have them.
      SCHOOL_PROVIDERS: >-
        school-has:${{ secrets.ANTHROPIC_API_KEY != '' && ' anthropic' || '' }}${{ secrets.OPENAI_API_KEY != '' && ' openai' || '' }}
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
      SCHOOL_KEYS: ${{ secrets.SCHOOL_KEYS }}
      SCHOOL_FETCH_TOKEN: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      SCHOOL_SUBMODULE_TOKEN: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
      SCHOOL_APP_PRIVATE_KEY: ${{ secrets.SCHOOL_APP_PRIVATE_KEY }}
