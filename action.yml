name: Patchproof
description: Turn an issue into a pull request with test evidence, or take that evidence for any pull request
branding:
  icon: check-circle
  color: purple

inputs:
  command:
    description: run, verify or follow-up
    default: run
  number:
    description: The issue or the pull request. By default, the event's
    default: ""
  github-token:
    description: For the API and git. It reaches neither the model nor the tests
    default: ${{ github.token }}
  model:
    description: PROVIDER/NAME. Give its key in the step's env
    default: ""
  max-cost:
    description: In USD
    default: "5"
  comment:
    description: With true, verify posts its evidence on the pull request
    default: "false"
  binary:
    description: A patchproof executable to use, in place of building one
    default: ""

outputs:
  status:
    description: verified, unverified, failed, declined or error
    value: ${{ steps.patchproof.outputs.status }}
  pr-url:
    description: The pull request, if there is one
    value: ${{ steps.patchproof.outputs.pr-url }}
  result:
    description: The path of the whole result, as JSON
    value: ${{ steps.patchproof.outputs.result }}

runs:
  using: composite
  steps:
    - id: sources
      if: inputs.binary == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/build" --key'
    - if: inputs.binary == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/patchproof/bin
        key: patchproof-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.key }}
    - if: inputs.binary == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/build"'
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/sandbox"'
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/micromamba"'
    - id: patchproof
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run"'
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_NUMBER: ${{ inputs.number }}
