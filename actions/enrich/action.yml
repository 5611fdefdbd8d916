name: School enrich
description: Set the exam if the task has none, and write the brief from the issue, memory and the evidence against earlier attempts.

inputs:
  token:
    description: A token that may read contents.
    default: ${{ github.token }}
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

outputs:
  next:
    description: The stage that comes next. Empty when only `checkpoint` is left.
    value: ${{ steps.school.outputs.next }}
  brief:
    description: The path of the brief.
    value: ${{ steps.school.outputs.brief }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" sandbox
    - name: School enrich
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_FETCH_TOKEN: ${{ inputs.fetch-token }}
        SCHOOL_KEYS: |
          ANTHROPIC_API_KEY=${{ inputs.anthropic-api-key }}
          OPENAI_API_KEY=${{ inputs.openai-api-key }}
          OPENROUTER_API_KEY=${{ inputs.openrouter-api-key }}
          ${{ inputs.keys }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage enrich
