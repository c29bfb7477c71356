space:
  key: ALL
  name: Everything
  max_vcpus: 12.5
  default_max_lifetime_seconds: 900
  task_budget_usd: 20
  daily_budget_usd: 100
  max_unattended_dispatches: 10

workflows:
  dev:
    name: Development
    auto_advance_enabled: true
    repository:
      url: https://git.example.com/team/app.git
      base_branch: trunk
      branch_prefix: work/
      credential: key
      username: bot
      known_hosts: git.example.com ssh-ed25519 AAAA
      merge_check: approval
    stages:
      build:
        name: Build
        reentry_limit: 5
        abandoned_work_detection: false
        rules:
          - assign: coders
            only: {task_type: bug, label: "no"}
          - assign_parent: retired
            only:
              properties: {release: "1.10"}
              parent_state: open
          - check: tests
          - unresolve: true
          - any_failed: {hold: 'Look: it failed.'}
          - all_passed: done
      old:
        archived: true
        rules:
          - none_required: {hold: ""}
      done:
        rules:
          - require: tests
          - resolve: completed
    wip_limits:
      - stages: [build, old]
        limit: 3
  ops:
    stages:
      build: {}

checks:
  tests:
    name: Tests
    pools: [coders, testers]
  approval:
    people_only: true

pools:
  coders:
    worker: coder
    size: 3
    max_lifetime_seconds: 600
    lease_scopes: [task, parent]
    requires_check: approval
    lease_budget_usd: 2.5
    wait_for_llm_token: true
    debug: true
  testers:
    worker: tester
    size: 0
    runtime: external
    paused: true
  retired:
    worker: tester
    archived: true

workers:
  coder:
    kind: Agent
    name: Coder
    description: Writes code.
    image: tools
    size: {cpu: 2}
    env:
      PLAIN: "1.10"
      SECRET: {credential: key}
    services:
      db:
        image: postgres
        command: postgres -F
        env:
          PASSWORD: {credential: key}
        size: {memory: 1Gi}
    llm_vendor: anthropic
    model: claude-sonnet-5-5
    effort: high
    skills: [style]
    mcp_servers:
      - name: docs
        url: https://docs.example.com/mcp
    system_prompt_mode: replace
    system_prompt: Be brief.
    initial_prompt: |
      Do the task.
      Then stop.
    hooks: {up: make deps}
  tester:
    kind: Runner
    command: make test
  sorter:
    kind: Classifier
    input:
      attachments:
        - name: mail.eml
      questions:
        - choices: ["yes", "no"]
          key: spam
          question: Is it spam?
          type: choice
        - key: score
          max: 1.50
          question: How much?
          type: number
    output:
      checks: {tests: passed}
  planned:
    kind: Runner

skills:
  style:
    name: Style
    description: When writing code.
    deprecated: true
    content: Use tabs.

images:
  tools: registry.example.com/tools:1
  postgres:
    ref: postgres:17
    description: A database.
    deprecated: true

schedules:
  nightly:
    cron: 30 2 * * *
    time_zone: Europe/London
    enabled: false
    create_task:
      workflow: dev
      stage: build
      title: Nightly {{ due }}
      description: Look.
      type: chore
      priority: -1
      labels: ["no", "1.10"]
      properties: {a: b}
  sweep:
    every_seconds: 3600
    pool: testers
    workflow: ops
  patrol:
    cron: 0 * * * *
    pool: testers

inbound:
  github:
    scheme: standard
    rules:
      opened:
        when: '{{ event.action == "opened" }}'
        external_id: '{{ event.id }}'
        create_task: {workflow: ops, title: '{{ event.title }}'}
      reviewed:
        enabled: false
        task: '{{ event.key }}'
        pool: coders
      remarked:
        task: '{{ event.key }}'
        comment: '{{ event.body }}'

webhooks:
  shipped:
    url_credential: key
    secret_credential: key
    events: [hold.placed, task.moved]
    stages: [dev/build]
  chat:
    url_credential: key
    format: slack
    events: [question.asked]
    enabled: false
