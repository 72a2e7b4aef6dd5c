version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableChecksOnMethods, disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unused-parameter
        - name: var-naming
    # Imports point down the table of packages in docs/architecture.md.
    depguard:
      rules:
        commands:
          files: ["$all", "!**/cmd/**", "!**/internal/cli/**", "!**/internal/simulator/**", "!**/internal/testrig/**"]
          deny:
            - {pkg: github.com/allot/allot/internal/server, desc: only a main imports a command}
            - {pkg: github.com/allot/allot/internal/simulator, desc: only a main imports a command}
        cli:
          files: ["$all", "!**/cmd/**", "!**/internal/cli/**", "!**/internal/testrig/**"]
          deny:
            - {pkg: github.com/allot/allot/internal/cli, desc: only a main imports a command}
        api:
          files: ["**/api/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/go-json-experiment/json]
        client:
          files: ["**/client/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/allot/allot/api, github.com/go-json-experiment/json, github.com/cenkalti/backoff/v5, github.com/rs/xid]
        handlers:
          files: ["**/handlers/**", "!$test"]
          deny:
            - {pkg: github.com/allot/allot/client, desc: the server shares only api with its clients}
        agent:
          files: ["**/internal/agent/**", "**/internal/machine/**"]
          deny:
            - {pkg: github.com/allot/allot/handlers, desc: the agent is a client of the API}
            - {pkg: github.com/allot/allot/allocation, desc: the agent is a client of the API}
            - {pkg: github.com/allot/allot/store, desc: the agent is a client of the API}
        simulator:
          files: ["**/internal/simulator/**"]
          deny:
            - {pkg: github.com/allot/allot/internal/server, desc: only a main imports a command}
        testrig:
          files: ["$all", "!$test", "!**/internal/testrig/**"]
          deny:
            - {pkg: github.com/allot/allot/internal/testrig, desc: the rigs are for tests}
        services:
          files: ["**/internal/config/**", "**/internal/access/**", "**/internal/usage/**"]
          deny:
            - {pkg: github.com/allot/allot/handlers, desc: imports point away from handlers}
        core:
          files: ["**/metricsx/**", "**/allocation/**", "**/store/**", "**/internal/resources/**", "**/internal/storage/**", "**/internal/policy/**"]
          deny:
            - {pkg: github.com/allot/allot/api, desc: wire types stay in handlers}
            - {pkg: github.com/allot/allot/client, desc: wire types stay in handlers}
            - {pkg: github.com/allot/allot/internal/config, desc: settings are passed in as values}
            - {pkg: github.com/allot/allot/internal/access, desc: access is checked in handlers}
            - {pkg: github.com/allot/allot/internal/usage, desc: reports are built on the store and not the reverse}
        metricsx:
          files: ["**/metricsx/**"]
          deny:
            - {pkg: github.com/allot/allot/handlers, desc: imports point away from handlers}
        allocation:
          files: ["**/allocation/**"]
          deny:
            - {pkg: github.com/allot/allot/handlers, desc: imports point away from handlers}
            - {pkg: github.com/allot/allot/metricsx, desc: metricsx reads allocation and not the reverse}
            - {pkg: net/http, desc: the policy knows nothing of HTTP}
        store:
          files: ["**/store/**"]
          deny:
            - {pkg: github.com/allot/allot/handlers, desc: imports point away from handlers}
            - {pkg: github.com/allot/allot/metricsx, desc: metricsx reads the store and not the reverse}
            - {pkg: github.com/allot/allot/allocation, desc: the store keeps the books and holds no policy}
            - {pkg: net/http, desc: the store knows nothing of HTTP}
        leaves:
          files: ["**/internal/resources/**", "**/internal/storage/**", "**/internal/version/**", "**/internal/sheet/**", "**/internal/yamlfile/**", "**/internal/policy/**",
            "**/internal/supervise/**", "**/internal/login/**", "**/internal/terminal/**", "**/internal/machine/**"]
          deny:
            - {pkg: github.com/allot/allot/handlers, desc: this package is a leaf}
            - {pkg: github.com/allot/allot/metricsx, desc: this package is a leaf}
            - {pkg: github.com/allot/allot/allocation, desc: this package is a leaf}
            - {pkg: github.com/allot/allot/store, desc: this package is a leaf}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
