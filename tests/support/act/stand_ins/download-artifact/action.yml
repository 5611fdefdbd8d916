name: download-artifact stand-in
description: Copies from the run's folder.
inputs:
  name: {description: As in the real action.}
  pattern: {description: As in the real action.}
  merge-multiple: {description: As in the real action.}
  path: {description: As in the real action., default: .}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.name || inputs.pattern || '*' }}
        FLAT: ${{ inputs.name != '' || inputs.merge-multiple == 'true' }}
        TARGET: ${{ inputs.path }}
      run: |
        shopt -s nullglob
        mkdir -p "$TARGET"
        for artifact in "$RIG_ARTIFACTS"/$PATTERN; do
          if [ "$FLAT" = true ]; then cp -r "$artifact/." "$TARGET"; else cp -r "$artifact" "$TARGET"; fi
        done
