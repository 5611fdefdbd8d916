name: upload-pages-artifact stand-in
description: Copies a folder to the run's artifact `github-pages`.
inputs:
  path: {description: As in the real action.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        SOURCE: ${{ inputs.path }}
      run: cp -r "$SOURCE" "$RIG_ARTIFACTS/github-pages"
