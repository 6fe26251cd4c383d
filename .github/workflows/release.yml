name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: sudo apt-get update && sudo apt-get install -y qemu-user-static libc6-arm64-cross ruby
      - run: npm run check
      - run: npm test
      - run: npm run test:packages

  release:
    needs: test
    # For codesign, with which the release signs each macOS binary before it is packed and hashed.
    runs-on: macos-15
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install dpkg and GNU tar
        run: |
          brew install dpkg gnu-tar
          echo "$(brew --prefix gnu-tar)/libexec/gnubin" >> "$GITHUB_PATH"
      - name: Build
        run: |
          home="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          npm run release -- --base-url "$home/releases/download/$GITHUB_REF_NAME" --homepage "$home"
      - name: Check the hashes and signatures, and start the macOS binary
        working-directory: dist/release
        run: |
          shasum -a 256 --check SHA256SUMS
          for archive in *-darwin-*.tar.gz; do
            tar -xzf "$archive" -C "$RUNNER_TEMP"
            codesign --verify --strict "$RUNNER_TEMP/${archive%.tar.gz}/a2a-mcp-bridge"
          done
          "$RUNNER_TEMP/a2a-mcp-bridge-${GITHUB_REF_NAME#v}-darwin-arm64/a2a-mcp-bridge" --version
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
