# Label an issue `generate-pr`, and get a pull request. Replace OWNER and COMMIT with Patchproof's.
# Under Settings > Actions > General, turn on "Allow GitHub Actions to create and approve pull requests".
name: Label to pull request

on:
  issues:
    types: [labeled]

permissions: {}

jobs:
  patchproof:
    if: github.event.label.name == 'generate-pr'
    runs-on: ubuntu-latest
    timeout-minutes: 150
    concurrency: patchproof-${{ github.event.issue.number }}
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: OWNER/patchproof@COMMIT
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
