name: create-github-app-token stand-in
description: Hands out the token that the rig made for an App.
inputs:
  client-id: {description: As in the real action.}
  private-key: {description: As in the real action.}
  permission-actions: {description: Accepted and ignored.}
  permission-contents: {description: Accepted and ignored.}
  permission-issues: {description: Accepted and ignored.}
  permission-pull-requests: {description: Accepted and ignored.}
  permission-statuses: {description: Accepted and ignored.}
outputs:
  token:
    description: The App's token.
    value: ghs_app.${{ inputs.client-id }}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.private-key }}
      run: test -n "$KEY"
