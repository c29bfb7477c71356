# A nightly job. A schedule creates a task, a script works it, and a failure waits for a person.
#
#   cadence apply -f examples/nightly.yaml
#   cadence worker run --space NIGHTLY --pool housekeepers
#
# To run it now: cadence tasks create --space NIGHTLY --workflow-id nightly --title 'Check the disk'

space:
  key: NIGHTLY

schedules:
  nightly:
    cron: 30 2 * * *
    time_zone: Europe/London
    create_task:
      workflow: nightly
      title: 'Check the disk, {{ due | date: "%Y-%m-%d" }}'

workflows:
  nightly:
    name: Nightly job
    auto_advance_enabled: true
    stages:
      run:
        rules:
          - assign: housekeepers
          - check: disk
          - all_passed: done
          - any_failed: {hold: The disk is nearly full. Free some space and nudge the task.}
      done:
        rules:
          - resolve: completed

checks:
  disk:
    name: Room on the disk
    pools: [housekeepers]

pools:
  housekeepers:
    worker: housekeeper
    runtime: external  # It runs on the machine where you start it.
    max_lifetime_seconds: 600

workers:
  housekeeper:
    kind: Runner
    env:
      DIRECTORY: /
      MOST_PERCENT: 90
    command: |
      set -e
      used=$(df -P "$DIRECTORY" | awk 'NR == 2 { print $5 + 0 }')
      if [ "$used" -le "$MOST_PERCENT" ]; then state=passed; else state=failed; fi
      cadence check-results set --code disk --state "$state" --summary "$DIRECTORY is $used% full."
