# .ci/package builds with this, and tests the result. The workflow publishes those very files.
version: 2
project_name: loopproof

env:
  - CGO_ENABLED=0

before:
  hooks:
    - env SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go run -trimpath ./internal/testkit/packaging build {{ .Version }}

builds:
  - main: ./cmd/loopproof
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X loopproof/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - examples
      - {src: build/THIRD-PARTY-LICENSES, strip_parent: true}
      - {src: build/completions, dst: completions}
      - {src: build/man, dst: man}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .PackageName }}_{{ .Version }}_{{ .Arch }}"
    maintainer: The loopproof authors
    description: |-
      Make AI agents prove their work
      loopproof runs a project's own checks, binds each result to the exact files
      it ran on, and lets work end only when fresh evidence holds.
    license: MIT
    section: devel
    recommends: [git]
    suggests: [bubblewrap, chromium]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/loopproof/copyright}
      - {src: copyright, dst: /usr/share/doc/loopproof/LICENSE, type: symlink}
      - {src: build/THIRD-PARTY-LICENSES, dst: /usr/share/doc/loopproof/THIRD-PARTY-LICENSES}
      - {src: README.md, dst: /usr/share/doc/loopproof/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/loopproof/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/loopproof/docs, type: tree}
      - {src: examples, dst: /usr/share/doc/loopproof/examples, type: tree}
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: build/completions/loopproof.bash, dst: /usr/share/bash-completion/completions/loopproof}
      - {src: build/completions/loopproof.fish, dst: /usr/share/fish/vendor_completions.d/loopproof.fish}
      - {src: build/completions/_loopproof, dst: /usr/share/zsh/vendor-completions/_loopproof}

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.{{ .CommitTimestamp }}.g{{ .ShortCommit }}"

# .ci/package adds more packages, and then sums them all.
checksum:
  disable: true

changelog:
  disable: true

release:
  disable: true
