version: 2
project_name: tfshard
before:
  hooks: [.ci/notices]
builds:
  - main: ./cli/tfshard
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    tags:
      - disable_grpc_modules # A transport of Cloud Storage that is not used: a quarter of the size.
      - nodynamic # The AVIF decoder then needs no C library.
    ldflags: ["-s -w -X github.com/tfshard/tfshard/cli.version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, NOTICES.txt, README.md, CHANGELOG.md, docs/*, recipes/*]
release:
  extra_files:
    - glob: wheels/*.whl # The workflow builds them first.
checksum:
  extra_files:
    - glob: wheels/*.whl
changelog:
  disable: true
