# The gate for any pull request. Every job checks out the default branch; the pull request's code is fetched as data
# and runs only in the sandbox, in jobs that can only read. Every decision is in school_actions.
name: school-gate

on:
  workflow_call:
    inputs:
      pull:
        description: The number of the pull request. Without it, the event says which.
        type: string
        default: ""
      commit:
        description: "With `pull`: a maintainer's word that this head commit of a fork may meet the judges and `verify.fetch`."
        type: string
        default: ""
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04
      app-client-id:
        description: Post as this GitHub App, so that the statuses can be pinned.
        type: string
        default: ""
      submodules:
        description: "How the jobs that run tests check out submodules: `recursive`, `true` or `false`."
        type: string
        default: recursive
      providers-given:
        description: Whether the caller passes SCHOOL_PROVIDERS.
        type: boolean
        default: false
    secrets:
      SCHOOL_PROVIDERS:
        description: "Which default keys exist, as in `school-has: anthropic openai`. The caller works it out."
        required: false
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
      SCHOOL_APP_PRIVATE_KEY:
        description: The private key of the App named by `app-client-id`.
        required: false

permissions: {}

env:
  SCHOOL_DISPOSABLE_RUNNER: ${{ vars.SCHOOL_DISPOSABLE_RUNNER }}

jobs:
  # A runner is sent every secret that its job names, so no job that can write names a model key. A caller that sets
  # `providers-given` spares this job.
  keys:
    if: ${{ !inputs.providers-given }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 5
    permissions: {}
    outputs:
      providers: >-
        ${{ secrets.ANTHROPIC_API_KEY != '' && 'anthropic' || '' }}
        ${{ secrets.OPENAI_API_KEY != '' && 'openai' || '' }}
    steps:
      - run: echo "This job only tells the next which model keys exist. The workflows that school init writes spare it."

  find:
    needs: keys
    if: ${{ !cancelled() }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      contents: write # reserve what the judges may cost, on the state branch
      pull-requests: read # find the pull request
      statuses: write # pending
    outputs:
      ticket: ${{ steps.find.outputs.ticket }}
      verify: ${{ steps.find.outputs.verify }}
      judge: ${{ steps.find.outputs.judge }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - id: app
        if: inputs.app-client-id != ''
        uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        with:
          client-id: ${{ inputs.app-client-id }}
          private-key: ${{ secrets.SCHOOL_APP_PRIVATE_KEY }}
          permission-contents: write
          permission-pull-requests: read
          permission-statuses: write
      - id: find
        if: ${{ !cancelled() }}
        uses: school-core/loop/actions/gate@v1
        with:
          part: find
          token: ${{ steps.app.outputs.token || github.token }}
          pull: ${{ inputs.pull }}
          commit: ${{ inputs.commit }}
          providers: ${{ needs.keys.result == 'success' && needs.keys.outputs.providers || secrets.SCHOOL_PROVIDERS }}

  verify:
    needs: find
    if: ${{ !cancelled() && needs.find.outputs.verify == 'plain' }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 240
    permissions:
      contents: read
    outputs:
      gate: ${{ steps.verify.outputs.gate }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
        with:
          submodules: ${{ inputs.submodules }}
      - id: verify
        uses: school-core/loop/actions/gate@v1
        with:
          part: verify
          ticket: ${{ needs.find.outputs.ticket }}

  # A job of its own, because a runner is sent every secret that its job names, whatever the condition around it.
  verify-private:
    needs: find
    if: ${{ !cancelled() && needs.find.outputs.verify == 'private' }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 240
    permissions:
      contents: read
    outputs:
      gate: ${{ steps.verify.outputs.gate }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
        with:
          submodules: ${{ inputs.submodules }}
          submodule-token: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
      - id: verify
        uses: school-core/loop/actions/gate@v1
        with:
          part: verify
          ticket: ${{ needs.find.outputs.ticket }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}

  review:
    needs: [find, verify, verify-private]
    if: >-
      !cancelled() && needs.find.outputs.judge == 'true' &&
      (needs.verify.result == 'success' || needs.verify-private.result == 'success')
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 180
    permissions:
      contents: read
      pull-requests: read # what the change is meant to do
    outputs:
      review: ${{ steps.review.outputs.review }}
      step: ${{ steps.review.outcome }} # skipped, if the job died before it could spend
    steps:
      - uses: school-core/loop/actions/checkout@v1
        with:
          submodules: ${{ inputs.submodules }}
          submodule-token: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
      - id: review
        uses: school-core/loop/actions/gate@v1
        with:
          part: review
          ticket: ${{ needs.find.outputs.ticket }}
          gate: ${{ needs.verify.result != 'skipped' && needs.verify.outputs.gate || needs.verify-private.result != 'skipped' && needs.verify-private.outputs.gate || '' }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          keys: ${{ secrets.SCHOOL_KEYS }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}

  post:
    needs: [find, verify, verify-private, review]
    if: always() && (needs.find.result != 'success' && needs.find.result != 'skipped' || needs.find.outputs.ticket != '')
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      contents: write # what the judges cost, on the state branch
      pull-requests: read # find the pull request, if `find` died
      statuses: write # school/verify and school/review
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - id: app
        if: always() && inputs.app-client-id != ''
        uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        with:
          client-id: ${{ inputs.app-client-id }}
          private-key: ${{ secrets.SCHOOL_APP_PRIVATE_KEY }}
          permission-contents: write
          permission-pull-requests: read
          permission-statuses: write
      - if: always()
        uses: school-core/loop/actions/gate@v1
        with:
          part: post
          token: ${{ steps.app.outputs.token || github.token }}
          pull: ${{ inputs.pull }}
          commit: ${{ inputs.commit }}
          ticket: ${{ needs.find.outputs.ticket }}
          gate: ${{ needs.verify.result != 'skipped' && needs.verify.outputs.gate || needs.verify-private.result != 'skipped' && needs.verify-private.outputs.gate || '' }}
          review: ${{ needs.review.result != 'skipped' && needs.review.outputs.review || '' }}
          review-job: ${{ needs.review.result != 'skipped' && needs.review.outputs.step || needs.review.result }}
