name: Patchproof
description: Turn an issue into a pull request with test evidence, or take that evidence for any pull request
branding:
  icon: check-circle
  color: purple

inputs:
  command:
    description: run, verify or follow-up; or test, which fills the cache on a push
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
  require:
    description: fixed or no-worse. With this or `require` in patchproof.toml, the job fails unless verify finds it met
    default: ""
  check:
    description: With true, verify also makes a check run
    default: "false"
  mutants:
    description: With true, verify also looks for changed lines that no test notices
    default: "false"
  allow-new-deps:
    description: With true, dependencies that the change names are installed, with the network
    default: "false"
  cache:
    description: With false, set-up and the base's results are not kept between jobs
    default: "true"
  binary:
    description: A patchproof executable to use, in place of the release's
    default: ""

outputs:
  status:
    description: verified, unverified, failed, declined or error; for test, passed, failed or error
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
    - id: release
      if: inputs.binary == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/download"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - if: steps.release.outputs.found == 'false'
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/patchproof/bin
        key: patchproof-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.key }}
    - if: steps.release.outputs.found == 'false'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/build"'
    - id: cache
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/cache"'
      env:
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_COMMAND: ${{ inputs.command }}
    - id: restore
      if: steps.cache.outputs.restores == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.cache.outputs.folder }}
        key: ${{ steps.cache.outputs.key }}
        restore-keys: ${{ steps.cache.outputs.prefix }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/sandbox"'
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/micromamba"'
    - id: patchproof
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run"'
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_ALLOW_NEW_DEPS: ${{ inputs.allow-new-deps }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_MUTANTS: ${{ inputs.mutants }}
        INPUT_NUMBER: ${{ inputs.number }}
        INPUT_REQUIRE: ${{ inputs.require }}
    # A job that fails has set the project up too, and its next try needs the cache most.
    - if: "!cancelled() && steps.cache.outputs.saves == 'true' && steps.restore.outputs.cache-hit != 'true' && steps.patchproof.outputs.status != 'error'"
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.cache.outputs.folder }}
        key: ${{ steps.cache.outputs.key }}
