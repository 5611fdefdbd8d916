name: School gate
description: Internal. One job's part of school-gate.yml, the gate for any pull request. Call that workflow rather than this.

inputs:
  part:
    description: "`find`, `verify`, `review` or `post`."
    required: true
  token:
    description: A token with the permissions that school-gate.yml gives this part's job.
    default: ${{ github.token }}
  pull:
    description: The number of the pull request. Without it, the event says which.
  commit:
    description: "With `pull`: a maintainer's word that this head commit of a fork may meet the judges and `verify.fetch`."
  providers:
    description: Which default keys exist, such as `anthropic openai`. It matters only where the config names no model.
  ticket:
    description: The output of `find`.
  gate:
    description: The output of `verify`.
  review:
    description: The output of `review`.
  review-job:
    description: The result of the job that ran `review`. Only `skipped` shows that nothing was spent.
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
  ticket:
    description: What is to be gated, in a form that only this action reads. Empty if there is nothing to do.
    value: ${{ steps.school.outputs.ticket }}
  verify:
    description: "`private` if `verify` may have the fetch token and needs it, else `plain`."
    value: ${{ steps.school.outputs.verify }}
  judge:
    description: "`true` if `review` may have the keys and is to run."
    value: ${{ steps.school.outputs.judge }}
  gate:
    description: The verdict, in a form that only this action reads.
    value: ${{ steps.school.outputs.gate }}
  review:
    description: The judges' answer, in a form that only this action reads.
    value: ${{ steps.school.outputs.review }}

runs:
  using: composite
  steps:
    - name: Set up the school
      id: setup
      shell: bash
      env:
        SANDBOX: ${{ (inputs.part == 'verify' || inputs.part == 'review') && 'sandbox' || '' }}
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh" "$SANDBOX"
    - if: steps.setup.outputs.lacks-nix == 'true'
      uses: cachix/install-nix-action@630ae543ea3a38a9a4166f03376c02c50f408342 # v31.11.0
      with:
        set_as_trusted_user: false
    - if: steps.setup.outputs.environments != '' && (inputs.part == 'verify' || inputs.part == 'review')
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.setup.outputs.environments }}
        key: school-environments-newest # no entry has this key, so the prefix decides
        restore-keys: school-environments-
    - name: School gate
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_PART: ${{ inputs.part }}
        SCHOOL_INPUT_PULL: ${{ inputs.pull }}
        SCHOOL_INPUT_COMMIT: ${{ inputs.commit }}
        SCHOOL_INPUT_TICKET: ${{ inputs.ticket }}
        SCHOOL_INPUT_GATE: ${{ inputs.gate }}
        SCHOOL_INPUT_REVIEW: ${{ inputs.review }}
        SCHOOL_INPUT_REVIEW_JOB: ${{ inputs.review-job }}
        SCHOOL_PROVIDERS: ${{ inputs.providers }}
        SCHOOL_FETCH_TOKEN: ${{ inputs.fetch-token }}
        SCHOOL_KEYS: |
          ANTHROPIC_API_KEY=${{ inputs.anthropic-api-key }}
          OPENAI_API_KEY=${{ inputs.openai-api-key }}
          OPENROUTER_API_KEY=${{ inputs.openrouter-api-key }}
          ${{ inputs.keys }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage gate
