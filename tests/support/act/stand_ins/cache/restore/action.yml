name: cache/restore stand-in
description: Unpacks the entry with this key from the repository's folder, or else the newest that starts as restore-keys.
inputs:
  path: {description: One folder.}
  key: {description: As in the real action.}
  restore-keys: {description: One prefix.}
  lookup-only: {description: As in the real action.}
outputs:
  cache-hit:
    description: Whether the exact key was there.
    value: ${{ steps.restore.outputs.hit }}
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      env:
        TARGET: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
        PREFIX: ${{ inputs.restore-keys }}
        LOOKUP: ${{ inputs.lookup-only }}
      run: |
        entry=$RIG_CACHES/$KEY
        if [ -f "$entry" ]; then echo hit=true >>"$GITHUB_OUTPUT"
        elif [ -n "$PREFIX" ]; then entry=$(ls -t "$RIG_CACHES/$PREFIX"* 2>/dev/null | head -n 1 || true); fi
        if [ -f "$entry" ] && [ "$LOOKUP" != true ]; then mkdir -p "$TARGET" && tar -xf "$entry" -C "$TARGET"; fi
