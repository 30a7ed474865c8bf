version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, unconvert, unparam, wastedassign]
  settings:
    # Imports run downwards: cli, the root, the commands, summary, run, then provider, suite and check, then golden, embed,
    # sampler and stats. A package's path stands for those beneath it too, unless it ends in $.
    depguard:
      rules:
        # Only the two front ends may import the root, the reports or one another.
        below-the-root:
          list-mode: lax
          files:
            - "${config-path}/internal/**"
            - "${config-path}/result/**"
            - "${config-path}/reports/**"
            - "${config-path}/golden/**"
            - "${config-path}/embed/**"
            - "${config-path}/sampler/**"
            - "${config-path}/stats/**"
            - "!${config-path}/internal/cli/**"
            - "!${config-path}/internal/temporal/**"
            - "!${config-path}/internal/runtest/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat$
            - pkg: github.com/driftstat/driftstat/reports$
            - pkg: github.com/driftstat/driftstat/internal/cli
            - pkg: github.com/driftstat/driftstat/internal/temporal
        # The library links neither front end.
        the-root:
          list-mode: lax
          files:
            - "${config-path}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat/internal/cli
            - pkg: github.com/driftstat/driftstat/internal/temporal
            - pkg: github.com/driftstat/driftstat/reports
        # The commands share the summary, which knows none of them.
        summary:
          list-mode: lax
          files:
            - "${config-path}/internal/summary/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat/internal/command
        # A run knows nothing of what is concluded from it.
        run:
          list-mode: lax
          files:
            - "${config-path}/internal/run/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat/internal/command
            - pkg: github.com/driftstat/driftstat/internal/summary
        # Providers, suites, checks and agents know nothing of runs.
        below-a-run:
          list-mode: lax
          files:
            - "${config-path}/internal/provider/**"
            - "${config-path}/internal/suite/**"
            - "${config-path}/internal/check/**"
            - "${config-path}/internal/agent/**"
            - "${config-path}/internal/call/**"
            - "${config-path}/internal/input/**"
            - "${config-path}/internal/model/**"
            - "${config-path}/internal/text/**"
            - "${config-path}/internal/warn/**"
            - "${config-path}/internal/worker/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat/internal/command
            - pkg: github.com/driftstat/driftstat/internal/summary
            - pkg: github.com/driftstat/driftstat/internal/run
        # The rules and the scheduler are pure: no file, network, clock or chance.
        plan:
          list-mode: lax
          files:
            - "${config-path}/internal/run/plan/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat
            - pkg: os
            - pkg: net
            - pkg: time
            - pkg: math/rand
          allow:
            - github.com/driftstat/driftstat/result
            - github.com/driftstat/driftstat/stats
        # So are the rules for outages, budgets and pacing, which a workflow replays.
        health:
          list-mode: lax
          files:
            - "${config-path}/internal/run/health/**"
            - "!$test"
          deny:
            - pkg: os
            - pkg: net
            - pkg: sync
            - pkg: math/rand
        # Reports need the results, and small packages that do no work of a run.
        reports:
          list-mode: lax
          files:
            - "${config-path}/reports/**"
            - "${config-path}/result/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat
          allow:
            - github.com/driftstat/driftstat/result
            - github.com/driftstat/driftstat/reports/internal
            - github.com/driftstat/driftstat/embed
            - github.com/driftstat/driftstat/golden
            - github.com/driftstat/driftstat/sampler
            - github.com/driftstat/driftstat/stats
            - github.com/driftstat/driftstat/internal/agent/trajectory
            - github.com/driftstat/driftstat/internal/detail
            - github.com/driftstat/driftstat/internal/junit
            - github.com/driftstat/driftstat/internal/lazy
            - github.com/driftstat/driftstat/internal/measure$
            - github.com/driftstat/driftstat/internal/phrase
            - github.com/driftstat/driftstat/internal/text
            - github.com/driftstat/driftstat/internal/version
        # Thresholds, vectors, drawing and statistics know nothing of suites.
        foundations:
          list-mode: lax
          files:
            - "${config-path}/golden/**"
            - "${config-path}/embed/**"
            - "${config-path}/sampler/**"
            - "${config-path}/stats/**"
            - "${config-path}/internal/model/**"
            - "${config-path}/internal/call/**"
            - "${config-path}/internal/input/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat/internal/command
            - pkg: github.com/driftstat/driftstat/internal/summary
            - pkg: github.com/driftstat/driftstat/internal/check
            - pkg: github.com/driftstat/driftstat/internal/provider
            - pkg: github.com/driftstat/driftstat/internal/run
            - pkg: github.com/driftstat/driftstat/internal/suite
            - pkg: github.com/driftstat/driftstat/result
        # Statistics are pure functions.
        stats:
          list-mode: lax
          files:
            - "${config-path}/stats/**"
            - "!$test"
          deny:
            - pkg: github.com/driftstat/driftstat
          allow:
            - github.com/driftstat/driftstat/stats
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/driftstat/driftstat]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
