name: checkout stand-in
description: A clone of one commit, like the real action's default.
inputs:
  repository: {description: As in the real action.}
  ref: {description: As in the real action.}
  token: {description: As in the real action.}
  fetch-depth: {description: As in the real action., default: "1"}
  submodules: {description: Accepted and ignored.}
  persist-credentials: {description: No credentials are ever kept.}
  allow-unsafe-pr-checkout: {description: Accepted and ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        REF: ${{ inputs.ref || 'HEAD' }}
        DEPTH: ${{ inputs.fetch-depth }}
      run: |
        git init -q -b "$RIG_DEFAULT_BRANCH" .
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
        if [ "$DEPTH" = 0 ]; then git fetch -q origin "$REF"; else git fetch -q --depth="$DEPTH" origin "$REF"; fi
        if [ "$REF" = HEAD ]; then git reset -q --hard FETCH_HEAD; else git checkout -q --detach FETCH_HEAD; fi
        git submodule foreach --recursive true # as the real action does to remove its token; a stray gitlink fails it
