version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - nilerr
    - noctx
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars

  exclusions:
    generated: lax
    presets:
      - std-error-handling
    rules:
      # Tests, and the packages that support them, may reach across layers.
      - path: (_test\.go$|(^|/)(e2e|bench|[a-z]+test)/)
        linters: [depguard]
      - path: _test\.go$
        linters: [noctx, unparam]
      - path: internal/retry/
        linters: [forbidigo]
      # It has asserted the refusal that it returns.
      - source: '\.Refused\('
        linters: [errcheck]

  settings:
    errcheck:
      exclude-functions:
        # Deferred, where it does nothing once the transaction has committed.
        - (github.com/jackc/pgx/v5.Tx).Rollback

    forbidigo:
      forbid:
        - {pattern: '^backoff\.Retry$', msg: "use retry.Do, whose errors are fit to be read"}

    testifylint:
      disable:
        - float-compare
        - require-error

    # Imports go down this list only:
    #
    #   cmd
    #   internal/server
    #   api, api/mcp, api/web
    #   internal/pipeline
    #   internal/github
    #   internal/ops
    #   workflows
    #   activities
    #   internal/engine
    #   internal/runtime
    #   db
    #   internal/rules
    #   api/client
    #   api/op
    #
    # Each of the first rules names a layer, and every file beneath it.
    depguard:
      rules:
        below-server:
          files:
            - "${base-path}/api/*.go"
            - "${base-path}/api/mcp/**"
            - "${base-path}/api/web/**"
            - "${base-path}/internal/pipeline/**"
            - "${base-path}/internal/github/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/internal/engine/**"
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/internal/server, desc: imports go down the layers only}
        below-api:
          files:
            - "${base-path}/internal/pipeline/**"
            - "${base-path}/internal/github/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/internal/engine/**"
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/api$, desc: imports go down the layers only}
            - {pkg: cadence/api/mcp, desc: imports go down the layers only}
            - {pkg: cadence/api/web, desc: imports go down the layers only}
        below-pipeline:
          files:
            - "${base-path}/internal/github/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/internal/engine/**"
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/internal/pipeline, desc: imports go down the layers only}
        below-github:
          files:
            - "${base-path}/internal/ops/**"
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/internal/engine/**"
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/internal/github, desc: imports go down the layers only}
        below-ops:
          files:
            - "${base-path}/workflows/**"
            - "${base-path}/activities/**"
            - "${base-path}/internal/engine/**"
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/internal/ops, desc: imports go down the layers only}
        below-workflows:
          files:
            - "${base-path}/activities/**"
            - "${base-path}/internal/engine/**"
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/workflows, desc: imports go down the layers only}
        below-activities:
          files:
            - "${base-path}/internal/engine/**"
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/activities, desc: imports go down the layers only}
        below-engine:
          files:
            - "${base-path}/internal/runtime/**"
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/internal/engine, desc: imports go down the layers only}
        below-runtime:
          files:
            - "${base-path}/db/**"
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/internal/runtime, desc: imports go down the layers only}
        below-db:
          files:
            - "${base-path}/internal/rules/**"
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/db, desc: imports go down the layers only}
        below-rules:
          files:
            - "${base-path}/api/client/**"
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/internal/rules, desc: imports go down the layers only}
        below-client:
          files:
            - "${base-path}/api/op/**"
          deny:
            - {pkg: cadence/api/client, desc: imports go down the layers only}
        cli:
          list-mode: lax
          files:
            - "${base-path}/internal/cli/**"
          allow: [cadence/api/op, cadence/api/client, cadence/internal/cli, cadence/internal/worker]
          deny:
            - {pkg: cadence/, desc: the CLI speaks only the public protocol}
        worker:
          list-mode: lax
          files:
            - "${base-path}/internal/worker/**"
          allow: [cadence/api/op, cadence/api/client, cadence/internal/redact, cadence/internal/retry, cadence/internal/worker]
          deny:
            - {pkg: cadence/, desc: the worker speaks only the public protocol}
        embedded:
          files:
            - "$all"
            - "!${base-path}/cmd/cadenced/**"
            - "!${base-path}/internal/embedded/**"
          deny:
            - {pkg: cadence/internal/embedded, desc: only cmd/cadenced embeds servers}
            - {pkg: go.temporal.io/server, desc: the Temporal server is slow to link}
        engine:
          files:
            - "${base-path}/internal/engine/**"
          deny:
            - {pkg: go.temporal.io, desc: the engine writes outbox rows instead}
            - {pkg: github.com/gin-gonic/gin, desc: the engine knows nothing of HTTP}

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
