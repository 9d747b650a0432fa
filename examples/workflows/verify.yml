# Takes the evidence for every pull request, with no model and no secret. Replace OWNER and COMMIT with Patchproof's.
name: Verify

on: pull_request

permissions: {}

jobs:
  patchproof:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      pull-requests: read
    steps:
      - uses: OWNER/patchproof@COMMIT
        with:
          command: verify
