# The placement exam: every student attempts commits from this repository's history. Nothing is published.
name: school-practice

on:
  workflow_dispatch:
    inputs:
      limit:
        description: How many commits
        default: "10"

permissions: {}

jobs:
  school:
    uses: school-core/loop/.github/workflows/school-practice.yml@v1
    permissions:
      actions: read # ask whether a claim's run is alive
      contents: write # claims and the ledger, on the state branch
      issues: read # the issue that a commit closed
    with:
      limit: ${{ inputs.limit }}
    secrets:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
      SCHOOL_KEYS: ${{ secrets.SCHOOL_KEYS }}
      SCHOOL_FETCH_TOKEN: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      SCHOOL_SUBMODULE_TOKEN: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
