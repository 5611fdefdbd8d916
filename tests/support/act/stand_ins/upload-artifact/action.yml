name: upload-artifact stand-in
description: Copies to the run's folder. Like the real action it drops dot-files and modes, and refuses a used name.
inputs:
  name: {description: As in the real action.}
  path: {description: One file or folder.}
  overwrite: {description: As in the real action.}
  if-no-files-found: {description: Always an error here.}
  retention-days: {description: Accepted and ignored.}
outputs:
  artifact-id:
    description: Here, its name.
    value: ${{ inputs.name }}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        SOURCE: ${{ inputs.path }}
        OVERWRITE: ${{ inputs.overwrite }}
      run: |
        export ARTIFACT=$RIG_ARTIFACTS/$NAME
        if [ "$OVERWRITE" = true ]; then rm -rf "$ARTIFACT"; fi
        mkdir "$ARTIFACT"
        if [ -d "$SOURCE" ]; then cp -r --no-preserve=mode "$SOURCE"/* "$ARTIFACT"; else cp "$SOURCE" "$ARTIFACT"; fi
        find "$ARTIFACT" -name '.*' -prune -exec rm -rf {} +
        eval "$RIG_AFTER_UPLOAD"
