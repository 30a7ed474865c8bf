name: driftstat
description: Installs driftstat, caches its models, runs it, and keeps one comment on a pull request up to date.

inputs:
  run:
    description: The commands to run in bash, such as "driftstat eval evals/*.yaml". Later steps can run driftstat too.
    required: true
  comment:
    description: >-
      On a pull request, the name of the comment that shows the reports, or "false" for none. Jobs with different
      names keep a comment each. It needs the permission "pull-requests: write".
    default: driftstat
  working-directory:
    description: The folder to run the commands in.
    default: .
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 for pass or changed, 1 for fail, 2 for bad input, 3 for inconclusive or error.
    value: ${{ steps.run.outputs.exit-code }}

runs:
  using: composite
  steps:
    # A driftstat that the job has installed already, as from a wheel, is used as it is. Otherwise the action builds
    # the commit that it was taken from, once for each version.
    - name: Find driftstat
      id: find
      shell: bash
      run: |
        command -v driftstat && exit
        cd "$GITHUB_ACTION_PATH/../.."
        echo "version=$(find . -name .git -prune -o -type f -print | sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
        echo "go=$(sed -n 's/^go //p' go.mod)" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/driftstat-bin" >>"$GITHUB_PATH"
    - id: binary
      if: steps.find.outputs.version
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/driftstat-bin
        key: driftstat-${{ runner.os }}-${{ runner.arch }}-${{ steps.find.outputs.version }}
    - if: steps.find.outputs.version && steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@v7
      with:
        go-version: ^${{ steps.find.outputs.go }}
        cache: false
    - name: Build driftstat
      if: steps.find.outputs.version && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH/../.." build -o "$RUNNER_TEMP/driftstat-bin/" ./cmd/driftstat
    - if: steps.find.outputs.version && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/driftstat-bin
        key: ${{ steps.binary.outputs.cache-primary-key }}

    - id: models
      uses: actions/cache/restore@v6
      with:
        path: ~/.cache/huggingface/hub
        key: driftstat-models-
        restore-keys: driftstat-models-

    - name: Run
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        COMMANDS: ${{ inputs.run }}

    # The models are saved after a red run too, and again whenever a run has downloaded another.
    - if: >-
        !cancelled() && steps.run.outputs.models && steps.run.outputs.models != steps.models.outputs.cache-matched-key
      uses: actions/cache/save@v6
      with:
        path: ~/.cache/huggingface/hub
        key: ${{ steps.run.outputs.models }}

    - name: Comment
      if: ${{ !cancelled() && steps.run.outputs.report && github.event.pull_request && inputs.comment != 'false' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
      env:
        NAME: ${{ inputs.comment }}
        REPORT: ${{ steps.run.outputs.report }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TOKEN: ${{ inputs.token }}
