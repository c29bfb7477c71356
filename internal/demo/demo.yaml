# The demo's space. Each task is a release note, which shell scripts sort, typeset and proofread.
# They sleep a little, so that you can watch.

space:
  key: DEMO
  name: Demo

workflows:
  notes:
    name: Release notes
    auto_advance_enabled: true
    stages:
      triage:
        name: Triage
        rules:
          - assign: sorters
          - none_required: build
      build:
        name: Build
        rules:
          - assign: builders
          - none_required: review
      review:
        name: Review
        rules:
          - assign: reviewers
          - check: spelling
          - all_passed: done
          - any_failed: build
      done:
        name: Done
        rules:
          - require: spelling
          - resolve: completed

checks:
  spelling:
    name: Spelling
    pools: [reviewers]  # A builder cannot pass its own work.

pools:
  sorters: {worker: sorter, runtime: external}
  builders: {worker: builder, runtime: external, size: 2}
  reviewers: {worker: reviewer, runtime: external}

workers:
  sorter:
    kind: Runner
    description: Gives a note its type.
    command: |
      set -e
      sleep 1
      title=$(cadence tasks get --field title)
      case $title in
        Fix*) type=fix priority=1 ;;
        *) type=feature priority=0 ;;
      esac
      cadence tasks update --type "$type" --priority "$priority" >/dev/null
      echo "\"$title\" is a $type."

  builder:
    kind: Runner
    description: Fills in a note's version, makes the reviewer's corrections and wraps the text.
    command: |
      set -e
      sleep 2
      text=$(cadence tasks get --field description)
      [ -n "$text" ] || text=$(cadence tasks get --field title)

      case $text in *'{version}'*)
        version=$(cadence tasks get --field properties.version)
        if [ -z "$version" ]; then
          task="$CADENCE_TASK_KEY --space $CADENCE_SPACE"
          exec cadence worker complete --outcome failure --reason "The note says {version}, but the task has no version property. Give it one and nudge it: cadence tasks update $task --properties version=1.4 && cadence tasks nudge $task" >/dev/null
        fi
        text=${text%%'{version}'*}$version${text#*'{version}'}
      esac

      for correction in $(cadence tasks get --field properties.corrections); do
        echo "Correcting $correction."
        text=$(printf '%s\n' "$text" | sed "s/${correction%=*}/${correction#*=}/g")
      done

      note=$(printf '%s\n' "$text" | fold -s -w 60)
      cadence tasks update --properties "note=$note" >/dev/null
      printf '%s\n' "$note"

  reviewer:
    kind: Runner
    description: Looks for common misspellings.
    command: |
      set -e
      sleep 1
      note=$(cadence tasks get --field properties.note)
      found=
      for correction in recieve=receive seperate=separate occured=occurred; do
        case $note in *"${correction%=*}"*) found="$found $correction" ;; esac
      done
      if [ -z "$found" ]; then
        exec cadence check-results set --code spelling --state passed --summary "Read $(($(printf '%s\n' "$note" | wc -w))) words."
      fi
      cadence tasks update --properties "corrections=${found# }" >/dev/null
      cadence comments create --body "Please correct:$found" >/dev/null
      cadence check-results set --code spelling --state failed --summary "Misspelt:$found"

schedules:
  trickle:  # Keeps the board moving once the sample tasks are done.
    every_seconds: 30
    create_task:
      workflow: notes
      title: Announce the latest snapshot
      description: The snapshot of {{ due }} is ready to try.
