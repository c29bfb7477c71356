version: "2"
sql:
  - engine: postgresql
    schema: db/migrations
    queries: queries
    gen:
      go:
        package: db
        out: db
        sql_package: pgx/v5
        output_db_file_name: queries.go
        emit_pointers_for_null_types: true
        emit_empty_slices: true
        query_parameter_limit: 2
        initialisms: [id, llm, url, usd, wip, api]
        rename: {github_connection: GitHubConnection, github_link: GitHubLink, github_skip: GitHubSkip, image_ids: ImageIDs, lease_ids: LeaseIDs, skipped_version_ids: SkippedVersionIDs, skill_version_ids: SkillVersionIDs, pool_ids: PoolIDs, stage_ids: StageIDs, owed_rule_ids: OwedRuleIDs, ids: IDs, reach_ids: ReachIDs, reach_parent_ids: ReachParentIDs}
        overrides:
          - {db_type: timestamptz, go_type: time.Time}
          - {db_type: timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
          - {column: tasks.properties, go_type: {type: "map[string]string"}}
          - {column: members.role, go_type: {import: cadence/api/op, type: Role}}
          - {column: workers.kind, go_type: {import: cadence/api/op, type: WorkerKind}}
          - {column: worker_versions.state, go_type: {import: cadence/api/op, type: VersionState}}
          - {column: worker_versions.spec, go_type: {import: cadence/api/op, type: VersionSpec}}
          - {column: agent_skill_versions.state, go_type: {import: cadence/api/op, type: VersionState}}
          - {column: pools.worker_kind, go_type: {import: cadence/api/op, type: WorkerKind}}
          - {column: pools.runtime, go_type: {import: cadence/api/op, type: Runtime}}
          - {column: pools.lease_scopes, go_type: {import: cadence/api/op, type: LeaseScope, slice: true}}
          - {column: stage_rules.kind, go_type: {import: cadence/api/op, type: RuleKind}}
          - {column: stage_rules.scope, go_type: {import: cadence/api/op, type: RuleScope}}
          - {column: stage_rules.target, go_type: {import: cadence/api/op, type: RuleTarget, pointer: true}}
          - {column: stage_rules.mode, go_type: {import: cadence/api/op, type: CheckMode, pointer: true}}
          - {column: stage_rules.predicate, go_type: {import: cadence/api/op, type: Predicate, pointer: true}}
          - {column: stage_rules.action, go_type: {import: cadence/api/op, type: RuleAction, pointer: true}}
          - {column: stage_rules.resolution, go_type: {import: cadence/api/op, type: Resolution, pointer: true}}
          - {column: tasks.hold, go_type: {import: cadence/api/op, type: Hold, pointer: true}}
          - {column: tasks.resolution, go_type: {import: cadence/api/op, type: Resolution, pointer: true}}
          - {column: check_results.state, go_type: {import: cadence/api/op, type: CheckState}}
          - {column: dependencies.until, go_type: {import: cadence/api/op, type: Until}}
          - {column: timeline_entries.kind, go_type: {import: cadence/api/op, type: EntryKind}}
          - {column: timeline_entries.data, go_type: {import: cadence/api/op, type: EntryData}}
          - {column: github_connections.settings, go_type: {import: cadence/api/op, type: GitHubSettings}}
          - {column: github_links.heard, go_type: {type: GitHubHeard}}
          - {column: github_connections.state, go_type: {import: cadence/api/op, type: GitHubState}}
          - {column: leases.runtime, go_type: {import: cadence/api/op, type: Runtime}}
          - {column: leases.subject_kind, go_type: {import: cadence/api/op, type: SubjectKind}}
          - {column: leases.origin, go_type: {import: cadence/api/op, type: LeaseOrigin}}
          - {column: leases.state, go_type: {import: cadence/api/op, type: LeaseState}}
