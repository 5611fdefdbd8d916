name: School pack
description: Upload this job's bookbag for the jobs that follow.

outputs:
  bookbag:
    description: The artifact's name, which ends with its digest. Pass it to `unpack` as a job output.
    value: ${{ steps.upload.outcome == 'success' && steps.school.outputs.name || '' }}

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh"
    - name: School pack
      id: school
      shell: bash
      run: exec "$RUNNER_TEMP/school-bin/school" stage pack
    - id: upload
      if: steps.school.outputs.name != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.school.outputs.name }}
        path: ${{ steps.school.outputs.file }}
        if-no-files-found: error
        retention-days: 3
