# One attempt at one task, as five jobs. The job is the trust boundary: those that run the repository's or a student's
# code can only read, and those that write run none of it. Every decision is in school_actions; the conditions here
# only spare runners.
name: school-loop

on:
  workflow_call:
    inputs:
      task:
        description: A stored task to take up, as a retry does.
        type: string
        default: ""
      issue:
        description: The number of an issue to work on, whatever its labels.
        type: string
        default: ""
      switch:
        description: "`hold` stops the whole school, and `release` lifts that."
        type: string
        default: ""
      reason:
        description: "Why, with `switch: hold`."
        type: string
        default: ""
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04
      app-client-id:
        description: Publish as this GitHub App, so that your own CI runs on the pull request and the statuses can be pinned.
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
      SCHOOL_WEBHOOK_URL:
        description: A Slack-compatible webhook for notices.
        required: false
      AGENTMAIL_API_KEY:
        description: The key for notices and replies by AgentMail.
        required: false
      SCHOOL_APP_PRIVATE_KEY:
        description: The private key of the App named by `app-client-id`.
        required: false
    outputs:
      task:
        description: The task's id.
        value: ${{ jobs.record.outputs.task }}
      state:
        description: "The task's state: `queued`, `working`, `done` or `held`."
        value: ${{ jobs.record.outputs.state }}
      branch:
        description: The branch that holds the work, if it was published.
        value: ${{ jobs.record.outputs.branch }}
      pull-request:
        description: The pull request's address, if there is one.
        value: ${{ jobs.record.outputs.pull-request }}
      cost-usd:
        description: What the task has cost so far in dollars, or `unknown`.
        value: ${{ jobs.record.outputs.cost-usd }}
      tokens:
        description: The tokens that the task has used so far.
        value: ${{ jobs.record.outputs.tokens }}

permissions: {}

env:
  SCHOOL_DISPOSABLE_RUNNER: ${{ vars.SCHOOL_DISPOSABLE_RUNNER }}

jobs:
  # A runner is sent every secret that its job names, so no job that can write names a model key. A caller that sets
  # `providers-given` spares this job.
  keys:
    if: >-
      !inputs.providers-given && (inputs.task != '' || inputs.issue != '' ||
      github.event_name == 'workflow_run' && github.event.workflow_run.head_repository.full_name == github.repository &&
      (startsWith(github.event.workflow_run.event, 'pull_request_review') && github.event.workflow_run.conclusion == 'success' ||
      startsWith(github.event.workflow_run.head_branch, 'school/') &&
      (github.event.workflow_run.conclusion == 'failure' || github.event.workflow_run.conclusion == 'timed_out')) ||
      github.event.sender.type != 'Bot' &&
      (startsWith(github.event.comment.body, '/') && !startsWith(github.event.comment.body, '/hold') ||
      github.event.action == 'labeled' &&
      contains(fromJSON('["school", "school:scout"]'), github.event.label.name)))
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 5
    permissions: {}
    outputs:
      providers: >-
        ${{ secrets.ANTHROPIC_API_KEY != '' && 'anthropic' || '' }}
        ${{ secrets.OPENAI_API_KEY != '' && 'openai' || '' }}
    steps:
      - run: echo "This job only tells the next which model keys exist. The workflows that school init writes spare it."

  admit:
    needs: keys
    # In no concurrency group: a group drops all but the newest of those that wait, and /hold must not wait at all.
    if: >-
      !cancelled() && (
      inputs.task != '' || inputs.issue != '' || (inputs.switch != '' && inputs.switch != 'none') ||
      (github.event_name == 'issues' && github.event.sender.type != 'Bot' &&
      (github.event.label.name == 'school:hold' ||
      github.event.action == 'labeled' &&
      (github.event.label.name == 'school' || github.event.label.name == 'school:scout'))) ||
      (github.event_name == 'issue_comment' && github.event.action == 'created' && github.event.sender.type != 'Bot' &&
      (startsWith(github.event.comment.body, '/approve') || startsWith(github.event.comment.body, '/reject') ||
      startsWith(github.event.comment.body, '/fix') || startsWith(github.event.comment.body, '/retry') ||
      startsWith(github.event.comment.body, '/hold') || startsWith(github.event.comment.body, '/release') ||
      startsWith(github.event.comment.body, '/rebase') || startsWith(github.event.comment.body, '/school '))) ||
      (github.event_name == 'workflow_run' && github.event.workflow_run.head_repository.full_name == github.repository &&
      (startsWith(github.event.workflow_run.event, 'pull_request_review') && github.event.workflow_run.conclusion == 'success' ||
      startsWith(github.event.workflow_run.head_branch, 'school/') &&
      (github.event.workflow_run.conclusion == 'failure' || github.event.workflow_run.conclusion == 'timed_out'))))
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      actions: write # ask whether a claim's run is alive, and save or delete its artifacts if not
      contents: write # the claim, on the state branch
      issues: write # comments
      pull-requests: write # replies to commands, and /reject
    env:
      CREW_MAX_PER_CYCLE: ${{ vars.CREW_MAX_PER_CYCLE }}
    outputs:
      task: ${{ steps.admit.outputs.task }}
      next: ${{ steps.admit.outputs.next }}
      owed: ${{ steps.admit.outputs.owed }}
      nix: ${{ steps.admit.outputs.nix }}
      bookbag: ${{ steps.pack.outputs.bookbag }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - id: admit
        uses: school-core/loop/actions/admit@v1
        with:
          task: ${{ inputs.task }}
          issue: ${{ inputs.issue }}
          switch: ${{ inputs.switch }}
          reason: ${{ inputs.reason }}
          providers: ${{ needs.keys.result == 'success' && needs.keys.outputs.providers || secrets.SCHOOL_PROVIDERS }}
      - id: pack
        if: steps.admit.outputs.student != ''
        uses: school-core/loop/actions/pack@v1

  attempt:
    needs: admit
    if: >-
      !cancelled() && needs.admit.result == 'success' &&
      (needs.admit.outputs.next == 'preflight' || needs.admit.outputs.next == 'local')
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 355
    permissions:
      contents: read
    concurrency:
      group: school-task-${{ needs.admit.outputs.task }}
      cancel-in-progress: false
    outputs:
      began: ${{ steps.unpack.outcome == 'success' }} # if not, it has spent nothing
      next: ${{ steps.dispatch.outputs.next }}
      bookbag: ${{ steps.pack.outputs.bookbag }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
        with:
          submodules: ${{ inputs.submodules }}
          submodule-token: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
      # Under act with no token, jobs share no state branch and cannot dispatch, so the whole loop runs here.
      - if: needs.admit.outputs.next == 'local'
        uses: school-core/loop@v1
        with:
          task: ${{ inputs.task }}
          issue: ${{ inputs.issue }}
          switch: ${{ inputs.switch }}
          reason: ${{ inputs.reason }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          keys: ${{ secrets.SCHOOL_KEYS }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      - if: needs.admit.outputs.next != 'local'
        uses: school-core/loop/actions/setup@v1
        with:
          nix: ${{ needs.admit.outputs.nix }}
          cache: "true"
      - id: unpack
        if: needs.admit.outputs.next != 'local'
        uses: school-core/loop/actions/unpack@v1
        with:
          admit: ${{ needs.admit.outputs.bookbag }}
      - if: needs.admit.outputs.next != 'local'
        uses: school-core/loop/actions/preflight@v1
        with:
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      - if: needs.admit.outputs.next != 'local'
        uses: school-core/loop/actions/enrich@v1
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          keys: ${{ secrets.SCHOOL_KEYS }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      - id: dispatch
        if: needs.admit.outputs.next != 'local'
        uses: school-core/loop/actions/dispatch@v1
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          keys: ${{ secrets.SCHOOL_KEYS }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      - id: pack
        if: always() && needs.admit.outputs.next != 'local'
        uses: school-core/loop/actions/pack@v1

  verify:
    needs: [admit, attempt]
    if: ${{ !cancelled() && (needs.admit.outputs.next == 'verify' || needs.attempt.outputs.next == 'verify') }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 240
    permissions:
      contents: read
    outputs:
      next: ${{ steps.verify.outputs.next }}
      bookbag: ${{ steps.pack.outputs.bookbag }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
        with:
          submodules: ${{ inputs.submodules }}
          submodule-token: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
      - uses: school-core/loop/actions/setup@v1
        with:
          nix: ${{ needs.admit.outputs.nix }}
          cache: "true"
      - uses: school-core/loop/actions/unpack@v1
        with:
          admit: ${{ needs.admit.outputs.bookbag }}
          attempt: ${{ needs.attempt.result != 'skipped' && needs.attempt.outputs.bookbag || '' }}
      - id: verify
        uses: school-core/loop/actions/verify@v1
        with:
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      - id: pack
        uses: school-core/loop/actions/pack@v1

  review:
    needs: [admit, attempt, verify]
    if: ${{ !cancelled() && (needs.admit.outputs.next == 'review' || needs.verify.outputs.next == 'review') }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 180
    permissions:
      contents: read
    concurrency:
      group: school-task-${{ needs.admit.outputs.task }}
      cancel-in-progress: false
    outputs:
      began: ${{ steps.unpack.outcome == 'success' }} # if not, it has spent nothing
      bookbag: ${{ steps.pack.outputs.bookbag }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
        with:
          submodules: ${{ inputs.submodules }}
          submodule-token: ${{ secrets.SCHOOL_SUBMODULE_TOKEN }}
      - uses: school-core/loop/actions/setup@v1
        with:
          nix: ${{ needs.admit.outputs.nix }}
          cache: "true"
      - id: unpack
        uses: school-core/loop/actions/unpack@v1
        with:
          admit: ${{ needs.admit.outputs.bookbag }}
          attempt: ${{ needs.attempt.result != 'skipped' && needs.attempt.outputs.bookbag || '' }}
          verify: ${{ needs.verify.result != 'skipped' && needs.verify.outputs.bookbag || '' }}
      - uses: school-core/loop/actions/review@v1
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          keys: ${{ secrets.SCHOOL_KEYS }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      - uses: school-core/loop/actions/judge@v1
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          keys: ${{ secrets.SCHOOL_KEYS }}
          fetch-token: ${{ secrets.SCHOOL_FETCH_TOKEN }}
      - id: pack
        if: always()
        uses: school-core/loop/actions/pack@v1

  record:
    needs: [admit, attempt, verify, review]
    if: always() && needs.admit.outputs.owed == 'true'
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    permissions:
      actions: write # start retries, ask whether a run is alive, delete a sensitive task's artifacts
      contents: write # the state branch and the work's branch
      issues: write # comments
      pull-requests: write # the pull request and the judges' advice
      statuses: write # school/verify and school/review
    env:
      CREW_MAX_PER_CYCLE: ${{ vars.CREW_MAX_PER_CYCLE }}
    outputs:
      task: ${{ steps.publish.outputs.task }}
      state: ${{ steps.publish.outputs.state }}
      branch: ${{ steps.publish.outputs.branch }}
      pull-request: ${{ steps.publish.outputs.pull-request }}
      cost-usd: ${{ steps.publish.outputs.cost-usd }}
      tokens: ${{ steps.publish.outputs.tokens }}
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - if: always()
        uses: school-core/loop/actions/unpack@v1
        with:
          admit: ${{ needs.admit.outputs.bookbag }}
          attempt: ${{ needs.attempt.result != 'skipped' && needs.attempt.outputs.bookbag || '' }}
          verify: ${{ needs.verify.result != 'skipped' && needs.verify.outputs.bookbag || '' }}
          review: ${{ needs.review.result != 'skipped' && needs.review.outputs.bookbag || '' }}
      - if: always() && needs.admit.outputs.next != ''
        uses: school-core/loop/actions/checkpoint@v1
        with:
          jobs: ${{ toJSON(needs) }}
          task: ${{ needs.admit.outputs.task }}
      - id: app
        if: always() && inputs.app-client-id != ''
        uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        with:
          client-id: ${{ inputs.app-client-id }}
          private-key: ${{ secrets.SCHOOL_APP_PRIVATE_KEY }}
          permission-actions: write
          permission-contents: write
          permission-issues: write
          permission-pull-requests: write
          permission-statuses: write
      - id: publish
        if: always()
        uses: school-core/loop/actions/publish@v1
        with:
          token: ${{ steps.app.outputs.token || github.token }}
          task: ${{ needs.admit.outputs.task }}
          webhook-url: ${{ secrets.SCHOOL_WEBHOOK_URL }}
          agentmail-api-key: ${{ secrets.AGENTMAIL_API_KEY }}
      - if: always()
        uses: school-core/loop/actions/board@v1
        continue-on-error: true # the run's colour is about the work
