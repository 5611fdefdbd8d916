name: School judge
description: Let the CTO and the COO attack a patch that passed the gate.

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
  review:
    description: How the review ended, such as `passed` or `vetoed`.
    value: ${{ steps.school.outputs.review }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" sandbox
    - name: School judge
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
      run: exec "$RUNNER_TEMP/school-bin/school" stage judge
