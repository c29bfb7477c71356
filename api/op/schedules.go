package op

import "time"

// ScheduledRule starts a pool at a subject, or creates a task, whenever its time comes round.
type ScheduledRule struct {
	ID           int64         `json:"id" col:"ID"`
	Name         *string       `json:"name" col:"NAME"`
	PoolID       *int64        `json:"pool_id" col:"POOL" doc:"Null if it creates tasks, or if its pool was deleted."`
	SubjectKind  *SubjectKind  `json:"subject_kind" col:"SUBJECT"`
	SubjectID    *int64        `json:"subject_id"`
	Template     *TaskTemplate `json:"template"`
	Cron         *string       `json:"cron" col:"CRON"`
	TimeZone     *string       `json:"time_zone"`
	EverySeconds *int32        `json:"every_seconds" col:"EVERY"`
	Enabled      bool          `json:"enabled" col:"ENABLED"`
	NextRuns     []time.Time   `json:"next_runs" doc:"The next five times. It runs at them only while it is enabled."`
	LastTick     *Tick         `json:"last_tick" col:"LAST TICK"`
	CreatedAt    time.Time     `json:"created_at"`
}

// TickOutcome is what came of a scheduled time.
type TickOutcome string

// A tick is skipped for a reason that passes, and fails for one that needs a person.
const (
	TickStarted TickOutcome = "started"
	TickSkipped TickOutcome = "skipped"
	TickFailed  TickOutcome = "failed"
)

// Values lists the outcomes.
func (TickOutcome) Values() []TickOutcome { return []TickOutcome{TickStarted, TickSkipped, TickFailed} }

// Tick is one time that a scheduled rule was due.
type Tick struct {
	DueAt   time.Time   `json:"due_at"`
	RanAt   time.Time   `json:"ran_at" doc:"Later than due_at after an outage."`
	Outcome TickOutcome `json:"outcome"`
	Reason  *string     `json:"reason" doc:"Why it started nothing."`
	LeaseID *int64      `json:"lease_id" doc:"The lease that it minted."`
	TaskID  *int64      `json:"task_id" doc:"The task that it created."`
}

func (t Tick) String() string {
	if t.Reason == nil {
		return string(t.Outcome)
	}
	return string(t.Outcome) + ": " + *t.Reason
}

// ScheduledRuleSettings are the fields that creating and editing a scheduled rule share.
type ScheduledRuleSettings struct {
	Name         Nullable[string] `json:"name,omitzero" rule:"format=key,max=100" doc:"A name to use in place of its id."`
	PoolID       Ref              `json:"pool_id,omitempty" doc:"The pool to start. Required unless there is a template."`
	SubjectKind  SubjectKind      `json:"subject_kind,omitempty" doc:"What the pool's lease is for. Required unless there is a template."`
	SubjectID    Ref              `json:"subject_id,omitempty" doc:"The task or workflow, by id or key. A space needs none."`
	Template     *TaskTemplate    `json:"template,omitempty" doc:"A task to create instead of starting a pool. Its Liquid can read due, the scheduled time."`
	Cron         string           `json:"cron,omitempty" rule:"max=1024" doc:"Five Unix cron fields, such as 30 2 * * 1-5. Give this or every_seconds."`
	TimeZone     string           `json:"time_zone,omitempty" rule:"max=100" doc:"The IANA zone that cron is read in. Default UTC."`
	EverySeconds *int32           `json:"every_seconds,omitempty" rule:"min=1,max=31622400" doc:"Run at each multiple of this many seconds since 1970, so 3600 is on the hour."`
	Enabled      *bool            `json:"enabled,omitempty" doc:"Whether it runs. A new rule does."`
}

// ScheduledRuleCreate makes a scheduled rule.
type ScheduledRuleCreate struct {
	InSpace
	ScheduledRuleSettings
}

// ScheduledRuleUpdate edits a scheduled rule.
type ScheduledRuleUpdate struct {
	ByID
	ScheduledRuleSettings
}

const scheduledRulesPath = spacePath + "/scheduled_rules"

// The operations on scheduled rules.
var (
	ScheduledRulesCreate = declare[ScheduledRuleCreate, ScheduledRule](Decl{
		Name: "scheduled_rules_create", Summary: "Start a pool, or create a task, on a schedule.",
		Access: admins, Routes: create(scheduledRulesPath),
	})
	ScheduledRulesGet = declare[ByID, ScheduledRule](Decl{
		Name: "scheduled_rules_get", Summary: "Show a scheduled rule, its next runs and what came of its last.",
		Effect: Reads, Access: readers, Routes: get(scheduledRulesPath + "/:id"),
	})
	ScheduledRulesList = declare[SpacePage, List[ScheduledRule]](Decl{
		Name: "scheduled_rules_list", Summary: "List scheduled rules.",
		Effect: Reads, Access: readers, Routes: get(scheduledRulesPath),
	})
	ScheduledRulesUpdate = declare[ScheduledRuleUpdate, ScheduledRule](Decl{
		Name: "scheduled_rules_update", Summary: "Edit, enable or disable a scheduled rule. Times already past do not run.",
		Access: admins, Routes: patch(scheduledRulesPath + "/:id"),
	})
	ScheduledRulesDelete = declare[ByID, Deleted](Decl{
		Name: "scheduled_rules_delete", Summary: "Delete a scheduled rule. What it has started goes on.",
		Access: admins, Routes: remove(scheduledRulesPath + "/:id"),
	})
)
