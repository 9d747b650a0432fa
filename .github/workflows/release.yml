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
        # An executable needs a C library at least as new as its builder's. So Linux builds in a
        # container with that of Ubuntu 22.04, which outlasts GitHub's runners of that age.
        include:
          - { runner: ubuntu-24.04, container: "ubuntu:22.04" }
          - { runner: ubuntu-24.04-arm, container: "ubuntu:22.04" }
          - { runner: macos-latest, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - name: Install what a runner has and the container lacks
        if: matrix.container != ''
        env:
          DEBIAN_FRONTEND: noninteractive
        shell: bash
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends build-essential ca-certificates curl git python3 python3-venv
          curl --proto '=https' --tlsv1.2 --silent --show-error --fail https://sh.rustup.rs |
            sh -s -- -y --default-toolchain none --no-modify-path
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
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
