# Practice on the repository's history, as a matrix. Each attempt is claimed and recorded as it happens, so a shard is
# one job that can write the state branch: as in the root action, the sandbox is the only wall round untrusted code.
name: school-practice

on:
  workflow_call:
    inputs:
      limit:
        description: How many commits, over all shards.
        type: string
        default: "10"
      shards:
        description: A JSON list of shares as I/N, one for each runner.
        type: string
        default: '["1/3", "2/3", "3/3"]'
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04
      submodules:
        description: "How submodules are checked out: `recursive`, `true` or `false`."
        type: string
        default: recursive
    secrets:
      ANTHROPIC_API_KEY:
        description: The key for Anthropic's models.
        required: false
      OPENAI_API_KEY:
        description: The key for OpenAI's models.
        required: false
      OPENROUTER_API_KEY:
        description: "The key for models with `key_env: OPENROUTER_API_KEY`."
        required: false
      SCHOOL_KEYS:
        description: NAME=value lines, for models with any other `key_env`.
        required: false
      SCHOOL_FETCH_TOKEN:
        description: A secret for private packages. Only `verify.fetch` gets it.
        required: false
      SCHOOL_SUBMODULE_TOKEN:
        description: A token that may read the repository's private submodules. Only the checkout gets it.
        required: false

permissions: {}

env:
  SCHOOL_DISPOSABLE_RUNNER: ${{ vars.SCHOOL_DISPOSABLE_RUNNER }}

jobs:
  practice:
    # Only people with write access can dispatch a workflow or edit its schedule.
    if: github.event_name == 'workflow_dispatch' || github.event_name == 'schedule'
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(inputs.shards) }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 355
    permissions:
      actions: read # ask whether a claim's run is alive
      contents: write # claims and the ledger, on the state branch
      issues: read # the issue that a commit closed
    env:
      CREW_MAX_PER_CYCLE: ${{ vars.CREW_MAX_PER_CYCLE }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
        with:
          fetch-depth: 0
          submodules: ${{ inputs.submodules }}
          submodule-token: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
      - uses: school-core/loop/actions/setup@v1
      - uses: school-core/loop/actions/practice@v1
        with:
          limit: ${{ inputs.limit }}
          shard: ${{ matrix.shard }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          keys: ${{ secrets.SCHOOL_KEYS }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
