name: School checkout
description: Check out the default branch, keeping no token on disk. A submodule that cannot be had is left empty.

inputs:
  token:
    description: A token that may read contents.
    default: ${{ github.token }}
  submodules:
    description: "`recursive`, `true` or `false`."
    default: "false"
  submodule-token:
    description: A token that may read the private submodules on this server. The default is `token`.
  fetch-depth:
    description: How many commits to fetch, or `0` for the whole history.
    default: "1"

runs:
  using: composite
  steps:
    # With no token there is no GitHub to fetch from. For this action, act copies the user's own clone.
    - if: env.ACT && inputs.token == ''
      uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      with:
        persist-credentials: false
    - name: School checkout
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        SUBMODULES: ${{ inputs.submodules }}
        SUBMODULE_TOKEN: ${{ inputs.submodule-token }}
        DEPTH: ${{ inputs.fetch-depth }}
      run: bash "$GITHUB_ACTION_PATH/checkout.sh"
