# A tag such as v0.1.0 gives a draft release with an executable for each platform.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        # The oldest Ubuntu, as an executable needs a C library at least as new as its builder's.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - run: scripts/package "$GITHUB_REF_NAME" dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
