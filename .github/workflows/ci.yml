name: ci

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

# The jobs run in Debian, as root, which is what the scripts expect. Ubuntu's own Chromium is a snap.
# The checkout is given to root, since git refuses a repository that belongs to another user.
# The image's tag follows Go's latest patch, and with it the fixes to the standard library.
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: golang:1.26-bookworm
      # The tests make namespaces and mounts, and trace processes. An init reaps those that they kill.
      options: --privileged --init --shm-size 1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the user namespaces that the sandboxes need, which Ubuntu's AppArmor restricts
        run: |
          rule=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
          if [ -e "$rule" ]; then echo 0 > "$rule"; fi
      - run: chown -R root . && .ci/run

  # These have never run, so they do not yet hold up a release.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: .ci/platform
        shell: bash

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container: golang:1.26-bookworm
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: chown -R root . && .ci/package
        env:
          LOOPPROOF_DOWNLOADS: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist
          if-no-files-found: error

  vulncheck:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    container: golang:1.26-bookworm
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: chown -R root . && .ci/vulncheck

  release:
    if: github.ref_type == 'tag'
    needs: [test, package, vulncheck]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: dist
      - name: Publish the files that were tested
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" dist/*
