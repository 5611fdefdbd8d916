name: School practice
description: Have every student attempt commits from the repository's history. Nothing is published.

inputs:
  token:
    description: A token that may write contents, and read issues and actions.
    default: ${{ github.token }}
  limit:
    description: How many commits, over all shards.
    default: "10"
  shard:
    description: "`I/N` takes the I-th of N shares of the commits."
    default: 1/1
  anthropic-api-key:
    description: The key for Anthropic's models.
  openai-api-key:
    description: The key for OpenAI's models.
  openrouter-api-key:
    description: "The key for models with `key_env: OPENROUTER_API_KEY`."
  keys:
    description: NAME=value lines, for models with any other `key_env`.
  fetch-token:
    description: A secret for private packages. Only `verify.fetch` gets it.

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" sandbox
    - name: School practice
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_PRACTICE: "true"
        SCHOOL_INPUT_LIMIT: ${{ inputs.limit }}
        SCHOOL_INPUT_SHARD: ${{ inputs.shard }}
        SCHOOL_FETCH_TOKEN: ${{ inputs.fetch-token }}
        SCHOOL_KEYS: |
          ANTHROPIC_API_KEY=${{ inputs.anthropic-api-key }}
          OPENAI_API_KEY=${{ inputs.openai-api-key }}
          OPENROUTER_API_KEY=${{ inputs.openrouter-api-key }}
          ${{ inputs.keys }}
      run: exec "$RUNNER_TEMP/school-bin/school" practice --limit "$SCHOOL_INPUT_LIMIT" --shard "$SCHOOL_INPUT_SHARD"
