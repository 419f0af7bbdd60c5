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
    # The import direction, as docs/internals/architecture.md draws it. A layer's rule
    # lists the layers that it may import.
    depguard:
      rules:
        sys:
          files: ["**/internal/sys/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys]
          deny: [{pkg: loopproof/, desc: sys imports only the layers below it}]
        core:
          files: ["**/internal/core/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core]
          deny: [{pkg: loopproof/, desc: core imports only the layers below it}]
        storage:
          files: ["**/internal/storage/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage]
          deny: [{pkg: loopproof/, desc: storage imports only the layers below it}]
        ecosystem:
          files: ["**/internal/ecosystem/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem]
          deny: [{pkg: loopproof/, desc: ecosystem imports only the layers below it}]
        agent:
          files: ["**/internal/agent/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent]
          deny: [{pkg: loopproof/, desc: agent imports only the layers below it}]
        config:
          files: ["**/internal/config/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config]
          deny: [{pkg: loopproof/, desc: config imports only the layers below it}]
        verify:
          files: ["**/internal/verify/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config, loopproof/internal/verify]
          deny: [{pkg: loopproof/, desc: verify imports only the layers below it}]
        report:
          files: ["**/internal/report/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config, loopproof/internal/verify, loopproof/internal/report]
          deny: [{pkg: loopproof/, desc: report imports only the layers below it}]
        run:
          files: ["**/internal/run/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config, loopproof/internal/verify, loopproof/internal/report, loopproof/internal/run]
          deny: [{pkg: loopproof/, desc: run imports only the layers below it}]
        gate:
          files: ["**/internal/gate/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config, loopproof/internal/verify, loopproof/internal/report, loopproof/internal/run, loopproof/internal/gate]
          deny: [{pkg: loopproof/, desc: gate imports only the layers below it}]
        loopexec:
          files: ["**/internal/loopexec/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config, loopproof/internal/verify, loopproof/internal/report, loopproof/internal/run, loopproof/internal/gate, loopproof/internal/loopexec]
          deny: [{pkg: loopproof/, desc: loopexec imports only the layers below it}]
        team:
          files: ["**/internal/team/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config, loopproof/internal/verify, loopproof/internal/report, loopproof/internal/run, loopproof/internal/gate, loopproof/internal/loopexec, loopproof/internal/team]
          deny: [{pkg: loopproof/, desc: team imports only the layers below it}]
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys, loopproof/internal/core, loopproof/internal/storage, loopproof/internal/ecosystem, loopproof/internal/agent, loopproof/internal/config, loopproof/internal/verify, loopproof/internal/report, loopproof/internal/run, loopproof/internal/gate, loopproof/internal/loopexec, loopproof/internal/team, loopproof/internal/cli]
          deny: [{pkg: loopproof/, desc: cli imports only the layers below it}]
        pure:
          files: ["**/internal/core/**", "**/internal/sys/{halt,lex,match,shell,slash}/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/sys/halt, loopproof/internal/sys/lex, loopproof/internal/sys/match, loopproof/internal/sys/shell, loopproof/internal/sys/slash]
          deny:
            - {pkg: loopproof/internal/sys, desc: the pure packages do no I/O}
            - {pkg: os, desc: the pure packages do no I/O}
            - {pkg: io, desc: the pure packages do no I/O}
            - {pkg: net, desc: the pure packages do no I/O}
            - {pkg: syscall, desc: the pure packages do no I/O}
            - {pkg: database, desc: the pure packages do no I/O}
            - {pkg: math/rand, desc: the pure packages are deterministic}
        check:
          files: ["**/internal/verify/check/**", "!$test"]
          list-mode: lax
          deny: [{pkg: loopproof/internal/core/loop, desc: check serves turns and changes as well as runs}]
        reading:
          files: ["**/internal/report/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os/exec, desc: reading a record starts no process}
            - {pkg: loopproof/internal/sys/proc, desc: reading a record starts no process}
            - {pkg: loopproof/internal/verify, desc: reading a record starts no process}
        printers:
          files: ["**/internal/report/{text,markdown,html,jsonout,github}/**", "!$test"]
          list-mode: lax
          allow: [loopproof/internal/report/view, loopproof/internal/core/proof]
          deny: [{pkg: loopproof/, desc: a printer reads only the view}]
        flags:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/testkit/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/spf13/cobra, desc: flags belong to cli}]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/core/
      - linters: [gocognit, forbidigo]
        path: _test\.go
      # Every event has the same apply, whether or not it can fail.
      - linters: [unparam]
        path: internal/core/loop/
        text: \)\.apply
