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
    # Imports point one way: handlers, metricsx, allocation, store, then the leaves under internal.
    depguard:
      rules:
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
          files: ["**/internal/resources/**", "**/internal/storage/**"]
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
