# Fails a pull request that breaks or loses a test. It needs no model and no secret.
# Replace OWNER and COMMIT with those of a release of Patchproof, and `main` with your default branch.
# Then require the status check `patchproof` in that branch's rules.
name: Verify

on:
  pull_request:
    # The last three let a new title or label change what is required.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  # A job on the default branch fills the cache for all pull requests.
  push:
    branches: [main]

permissions: {}

jobs:
  patchproof:
    if: github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      pull-requests: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          # A shallow checkout works too, but cannot use the cache that a push has filled.
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/patchproof@COMMIT
        # The job on a push only fills the cache, so a test that fails there does not fail it.
        continue-on-error: ${{ github.event_name == 'push' }}
        with:
          command: ${{ github.event_name == 'push' && 'test' || 'verify' }}
          require: no-worse
          allow-new-deps: true
