# yaml-language-server: $schema=cadence.schema.json
#
#   cadence apply -f cadence.yaml
#   cadence tasks create --space OPS --workflow-id main --title 'Say hello'
#   cadence worker run --space OPS --pool builders

space:
  key: OPS

workflows:
  main:
    auto_advance_enabled: true
    stages:
      build:
        rules:
          - assign: builders  # Lease each task that enters to this pool.
          - check: tests      # Ask for this verdict.
          - all_passed: done
          - any_failed: {hold: The tests failed. Fix the cause and nudge the task.}
      done:
        rules:
          - resolve: completed

checks:
  tests:
    pools: [builders]

pools:
  builders:
    worker: builder
    size: 2
    runtime: external  # You start the workers. Without this, the server starts them in containers.

workers:
  builder:
    kind: Runner
    command: |
      set -e
      echo "Working on $CADENCE_TASK_KEY: $(cadence tasks get --field title)"
      cadence check-results set --code tests --state passed
