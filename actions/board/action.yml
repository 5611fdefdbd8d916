name: School board
description: Build the board from the state branch and upload it as an artifact.

inputs:
  token:
    description: A token that may read contents.
    default: ${{ github.token }}
  public:
    description: "`true` leaves out all text from issues, students, tests and judges, for a site that anyone can read."
    default: "false"

outputs:
  path:
    description: The folder that holds the site.
    value: ${{ steps.school.outputs.path }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh"
    - name: School board
      id: school
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHOOL_INPUT_PUBLIC: ${{ inputs.public }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage board
    - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: school-board
        path: ${{ steps.school.outputs.path }}
        if-no-files-found: error
        overwrite: true
        retention-days: 7
