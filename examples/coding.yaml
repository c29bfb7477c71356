# Agents take a task to a reviewed branch, a person approves it, and just that commit is merged.
#
# Set the repository's url, the classifier's URL and model, and the test command below. Then:
#
#   cadence spaces create --key DEV --name Development
#   cadence credentials create --space DEV --name git-token
#   cadence credentials create --space DEV --name classifier-key
#   cadence llm-providers register --space DEV --vendor anthropic
#   cadence llm-tokens create --space DEV --provider-id anthropic
#   cadence image build --from golang:1 --tag agents:1
#   cadence apply -f examples/coding.yaml
#
# To approve: cadence tasks diff DEV-1, then
#   cadence check-results set DEV-1 --code approval --state passed --commit COMMIT

space:
  key: DEV
  task_budget_usd: 20
  daily_budget_usd: 100

workflows:
  code:
    name: Code
    auto_advance_enabled: true
    repository:
      url: https://git.example.com/team/app.git
      credential: git-token
      merge_check: approval
    stages:
      triage:
        rules:
          - assign: triagers
          - check: clear
          - all_passed: implement
          - any_failed: {hold: The task does not say enough to start. Add to its description and nudge it.}
      implement:  # A task that comes back brings the failed check's summary with it.
        reentry_limit: 5
        rules:
          - assign: implementers
          - none_required: test
      test:
        reentry_limit: 5
        rules:
          - assign: testers
          - check: tests
          - all_passed: review
          - any_failed: implement
      review:
        reentry_limit: 5
        rules:
          - require: tests
          - assign: reviewers
          - check: review
          - all_passed: approve
          - any_failed: implement
      approve:
        rules:
          - require: tests
          - require: review
          - check: approval
          - all_passed: merge
          - any_failed: implement
      merge:
        rules:
          - require: tests
          - require: review
          - require: approval
          - assign: mergers
          - check: merged
          - all_passed: done
          - any_failed: implement
      done:
        rules:
          - require: tests
          - require: review
          - require: approval
          - require: merged
          - resolve: completed
    wip_limits:
      - {stages: [implement, test, review], limit: 10}

# Each verdict belongs to one pool, so the author of a change can pass none of them.
checks:
  clear: {name: Clear enough to start, pools: [triagers]}
  tests: {name: Tests, pools: [testers]}
  review: {name: Review, pools: [reviewers]}
  approval: {name: Approval, people_only: true}
  merged: {name: Merged, pools: [mergers]}

pools:
  triagers: {worker: triager, size: 2}
  implementers: {worker: implementer, size: 3, wait_for_llm_token: true, lease_budget_usd: 8}
  testers: {worker: tester, size: 2}
  reviewers: {worker: reviewer, size: 2, wait_for_llm_token: true, lease_budget_usd: 3, requires_check: tests}
  mergers: {worker: merger, requires_check: approval}  # It starts on no other task, whoever assigns it.

workers:
  triager:
    kind: Classifier
    image: agents
    size: {cpu: 0.25, memory: 256Mi}
    env:
      CLASSIFIER_URL: https://llm.example.com/v1
      CLASSIFIER_MODEL: small-model
      CLASSIFIER_API_KEY: {credential: classifier-key}
    input:
      questions:
        - {key: kind, type: choice, question: "What kind of change is it?", choices: [bug, feature, chore]}
        - {key: clear, type: yes_no, question: "Could an engineer who knows the code start on it without asking anything?"}
    output:
      properties:
        kind: "{{ result.kind }}"
      checks:
        clear: "{% if result.clear %}passed{% else %}failed{% endif %}"

  implementer:
    kind: Agent
    image: agents
    llm_vendor: anthropic
    model: claude-sonnet-5-5
    skills: [conventions]
    initial_prompt: |
      Make the change that the task asks for, with tests, and commit it. If the task has come back,
      deal first with the reasons that you are given.

  tester:
    kind: Runner
    image: agents
    command: |
      if make test; then state=passed; else state=failed; fi
      cadence check-results set --code tests --state "$state" --summary "make test $state."

  reviewer:
    kind: Agent
    image: agents
    llm_vendor: anthropic
    model: claude-sonnet-5-5
    effort: high
    skills: [conventions]
    initial_prompt: |
      Review this branch against the base branch and the task. Change no file. Pass the check
      "review" if you would merge it. If not, fail it with a summary of what must change.

  merger:
    kind: Runner
    image: agents
    size: {cpu: 0.25, memory: 256Mi}
    command: |
      if result=$(cadence worker merge --json); then
        exec cadence check-results set --code merged --state passed
      fi
      case $result in *'"merge_conflict"'*)
        exec cadence check-results set --code merged --state failed --summary "The branch conflicts with its base."
      esac
      exit 1  # Any other refusal holds the task for a person.

skills:
  conventions:
    description: How this team writes code. Read it before you change or review any.
    content: |
      - Keep a change to what the task asks for.
      - A bug's fix comes with a test that failed before it.
      - Comments give reasons, and commit messages say why.

images:
  agents: agents:1
