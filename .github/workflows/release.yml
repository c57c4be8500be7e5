name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --profile dist --target "$TARGET"
      - run: .github/action/pack.sh "target/$TARGET/dist" "$GITHUB_REF_NAME" "$TARGET" dist
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the wheel
        run: |
          # A static binary runs with either C library.
          tags=()
          [[ $TARGET != *musl ]] || tags=(--compatibility manylinux_2_17 musllinux_1_1)
          python -m pip install 'maturin>=1.9,<2'
          maturin build --profile dist --target "$TARGET" --out dist ${tags[@]+"${tags[@]}"}
      - name: Try the wheel
        run: |
          python -m pip install --no-index dist/*.whl
          tagbuoy list Dockerfile | grep debian
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    needs: [checks, build]
    runs-on: ubuntu-24.04
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl >SHA256SUMS
        working-directory: dist
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
      - run: .github/action/move-tags.sh "$GITHUB_REF_NAME"

  image:
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      attestations: write
      contents: read
      id-token: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          pattern: "*-linux-musl"
          path: dist
          merge-multiple: true
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Build and try each platform
        run: |
          for pair in amd64=x86_64 arm64=aarch64; do
            platform=${pair%=*}
            mkdir -p "binaries/$platform"
            tar -xzf dist/*-"${pair#*=}"-*.tar.gz -C "binaries/$platform" tagbuoy
            docker buildx build --build-context binaries=binaries --platform "linux/$platform" --load --tag trial .
            docker run --rm --platform "linux/$platform" --volume "$PWD:/work:ro" --entrypoint sh trial \
              -ec 'id -u | grep -vx 0; git --version; tagbuoy check Dockerfile'
          done
      - id: push
        name: Push
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker buildx build --build-context binaries=binaries --platform linux/amd64,linux/arm64 --push \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --metadata-file pushed.json --tag "$image:$GITHUB_REF_NAME" .
          printf 'image=%s\ndigest=%s\n' "$image" "$(jq -r '."containerimage.digest"' pushed.json)" >>"$GITHUB_OUTPUT"
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ steps.push.outputs.image }}
          subject-digest: ${{ steps.push.outputs.digest }}
          push-to-registry: true
      - name: Float its tags
        run: binaries/amd64/tagbuoy publish --config .github/image.toml --all-lines --image "$IMAGE" --expect "$GITHUB_REF_NAME"
        env:
          IMAGE: ${{ steps.push.outputs.image }}

  pypi:
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: mkdir wheels && mv dist/*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels

  crate:
    needs: release
    runs-on: ubuntu-24.04
    environment: crates-io
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: login
        uses: rust-lang/crates-io-auth-action@v1
      - name: Publish, with the address that cargo binstall downloads from
        run: |
          sed -i "/^license = /a repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
          cargo publish --locked --allow-dirty
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.login.outputs.token }}
