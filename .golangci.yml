version: "2"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [loopproof]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      # Terminal output and builders in memory have nobody to report to.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|Tick|New.*)$
          msg: the pure packages read no clock
    # The import direction, as docs/architecture.md draws it.
    depguard:
      rules:
        pure:
          files: ["**/internal/match/*.go", "**/internal/shell/*.go", "**/internal/proof/*.go", "**/internal/budget/*.go", "**/internal/loop/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os, desc: the pure packages do no I/O}
            - {pkg: loopproof/internal/disk, desc: the pure packages do no I/O}
            - {pkg: io, desc: the pure packages do no I/O}
            - {pkg: net, desc: the pure packages do no I/O}
            - {pkg: syscall, desc: the pure packages do no I/O}
            - {pkg: database, desc: the pure packages do no I/O}
            - {pkg: math/rand, desc: the pure packages are deterministic}
        leaves:
          files: ["**/internal/match/*.go", "**/internal/budget/*.go", "**/internal/disk/*.go", "**/internal/proc/*.go", "**/internal/store/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: loopproof/, desc: this package imports none of ours}
        on-disk:
          files: ["**/internal/tree/*.go", "**/internal/keys/*.go", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/disk]
          deny:
            - {pkg: loopproof/, desc: this package imports only disk}
        on-match:
          files: ["**/internal/proof/*.go", "**/internal/shell/*.go", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/match]
          deny:
            - {pkg: loopproof/, desc: this package imports only match}
        on-proof:
          files: ["**/internal/runner/*.go", "**/internal/runner/**/*.go", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/match, loopproof/internal/shell, loopproof/internal/proof, loopproof/internal/runner]
          deny:
            - {pkg: loopproof/, desc: "runner imports only match, shell and proof"}
        on-proof-and-budget:
          files: ["**/internal/loop/*.go", "**/internal/agent/*.go", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/disk, loopproof/internal/match, loopproof/internal/shell, loopproof/internal/proof, loopproof/internal/budget]
          deny:
            - {pkg: loopproof/, desc: "this package imports only disk, match, shell, proof and budget"}
        config:
          files: ["**/internal/config/*.go", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/match, loopproof/internal/shell, loopproof/internal/proof, loopproof/internal/budget, loopproof/internal/runner]
          deny:
            - {pkg: loopproof/, desc: "config imports only match, shell, proof, budget and runner"}
        check:
          files: ["**/internal/check/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: loopproof/internal/engine, desc: check serves every door}
            - {pkg: loopproof/internal/gate, desc: check serves every door}
            - {pkg: loopproof/internal/loop, desc: check serves every door}
        report:
          files: ["**/internal/report/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os/exec, desc: reading a record starts no process}
            - {pkg: loopproof/internal/proc, desc: reading a record starts no process}
            - {pkg: loopproof/internal/check, desc: reading a record starts no process}
            - {pkg: loopproof/internal/engine, desc: reading a record starts no process}
        below-cli:
          files: ["**/internal/**/*.go", "!**/internal/cli/*.go", "!**/internal/manual/*.go", "!**/internal/packaging/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: loopproof/internal/cli, desc: only main imports the commands}
            - {pkg: github.com/spf13/cobra, desc: flags belong to cli}
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/(proof|budget|loop)/
      - linters: [gocognit, forbidigo]
        path: _test\.go
      # Every event has the same apply, whether or not it can fail.
      - linters: [unparam]
        path: internal/loop/
        text: \)\.apply
