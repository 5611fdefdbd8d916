name: School unpack
description: Rebuild the bookbag from earlier jobs, checking each digest and taking from each job only its own records.

inputs:
  admit:
    description: The `bookbag` output of `pack` in the job that ran `admit`, if it ran.
  attempt:
    description: The `bookbag` output of `pack` in the job that ran `dispatch`, if it ran.
  verify:
    description: The `bookbag` output of `pack` in the job that ran `verify`, if it ran.
  review:
    description: The `bookbag` output of `pack` in the job that ran `judge`, if it ran.

runs:
  using: composite
  steps:
    - name: Set up the school
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install.sh"
    - if: inputs.admit != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: school-bookbag-*
        merge-multiple: true
        path: ${{ runner.temp }}/school-downloads
    - name: School unpack
      id: school
      shell: bash
      env:
        SCHOOL_INPUT_ADMIT: ${{ inputs.admit }}
        SCHOOL_INPUT_ATTEMPT: ${{ inputs.attempt }}
        SCHOOL_INPUT_VERIFY: ${{ inputs.verify }}
        SCHOOL_INPUT_REVIEW: ${{ inputs.review }}
      run: exec "$RUNNER_TEMP/school-bin/school" stage unpack
