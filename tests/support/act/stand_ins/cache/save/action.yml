name: cache/save stand-in
description: Packs a folder into the repository's. As on GitHub, a key is written once, and only under some events.
inputs:
  path: {description: One folder.}
  key: {description: As in the real action.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        SOURCE: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        case $GITHUB_EVENT_NAME in push | schedule | workflow_dispatch) ;; *) exit 0 ;; esac
        [ -e "$RIG_CACHES/$KEY" ] || tar -cf "$RIG_CACHES/$KEY" -C "$SOURCE" .
