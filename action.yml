name: tfshard verify
description: Checks TFRecord shards and the rules for their content, with annotations and a job summary.
inputs:
  path:
    description: A data set's folder, a file, a glob or a URL. Give several on lines of their own.
    required: true
  rules:
    description: A YAML file of rules, such as `tfshard audit --write-rules` drafts.
  deep:
    description: Whether to decode every image, and compare the records with each other.
    default: "true"
  strict:
    description: Whether warnings fail too.
    default: "false"
  junit:
    description: A file to write a JUnit XML report to.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    # The command is built from the action's own revision, and stays on the PATH for later steps.
    - shell: bash
      env:
        CGO_ENABLED: "0"
      run: |
        go build -C "$GITHUB_ACTION_PATH" -tags disable_grpc_modules,nodynamic -o "$RUNNER_TEMP/tfshard/" ./cli/tfshard
        echo "$RUNNER_TEMP/tfshard" >> "$GITHUB_PATH"
    # Inputs reach the script only as variables, so that none can become code or a flag.
    - shell: bash
      env:
        PATHS: ${{ inputs.path }}
        RULES: ${{ inputs.rules }}
        DEEP: ${{ inputs.deep }}
        STRICT: ${{ inputs.strict }}
        JUNIT: ${{ inputs.junit }}
      run: |
        arguments=("--deep=$DEEP" "--strict=$STRICT" ${RULES:+"--rules=$RULES"} ${JUNIT:+"--junit=$JUNIT"} --)
        while read -r path; do
          if [[ -n $path ]]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        tfshard verify "${arguments[@]}"
