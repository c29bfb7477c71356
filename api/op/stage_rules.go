package op

import "time"

// StageRule is something that a stage does to its tasks. The fields of other kinds are null.
type StageRule struct {
	ID         int64       `json:"id" col:"ID"`
	StageID    int64       `json:"stage_id"`
	StageKey   string      `json:"stage_key" col:"STAGE"`
	Kind       RuleKind    `json:"kind" col:"KIND"`
	Summary    string      `json:"summary" col:"RULE" doc:"The rule in words."`
	Scope      RuleScope   `json:"scope"`
	PoolID     *int64      `json:"pool_id"`
	Target     *RuleTarget `json:"target"`
	CheckCode  *string     `json:"check_code"`
	Mode       *CheckMode  `json:"mode"`
	Predicate  *Predicate  `json:"predicate"`
	Action     *RuleAction `json:"action"`
	ToStageID  *int64      `json:"to_stage_id"`
	HoldReason *string     `json:"hold_reason"`
	Position   *int32      `json:"position"`
	Resolution *Resolution `json:"resolution"`
	CreatedAt  time.Time   `json:"created_at"`
}

// StageRuleCreate adds a rule to a stage.
type StageRuleCreate struct {
	InSpace
	StageID    Ref        `json:"stage_id" rule:"required" doc:"The stage's id or key."`
	Kind       RuleKind   `json:"kind" rule:"required" doc:"What the rule does, which decides the fields that it takes."`
	Scope      RuleScope  `json:"scope,omitzero" doc:"The tasks that it applies to. Default: all."`
	PoolID     Ref        `json:"pool_id,omitempty" doc:"Assignment: the pool that works the task."`
	Target     RuleTarget `json:"target,omitempty" doc:"Assignment: lease the task that entered, which is the default, or its parent."`
	CheckCode  string     `json:"check_code,omitempty" rule:"max=63" doc:"Check: the check's code."`
	Mode       CheckMode  `json:"mode,omitempty" doc:"Check: set it to pending on entry, or let no task enter until it has passed."`
	Predicate  Predicate  `json:"predicate,omitempty" doc:"Sentinel: what must be true of the stage's checks."`
	Action     RuleAction `json:"action,omitempty" doc:"Sentinel: transition or hold. Resolution: resolve or unresolve."`
	ToStageID  Ref        `json:"to_stage_id,omitempty" doc:"Sentinel: where a transition takes the task."`
	HoldReason string     `json:"hold_reason,omitempty" rule:"max=2000" doc:"Sentinel: what a hold says."`
	Position   *int32     `json:"position,omitempty" rule:"min=0,max=1000000" doc:"Sentinel: the lowest is tried first. Default: after the others."`
	Resolution Resolution `json:"resolution,omitempty" doc:"Resolution: how to resolve. Default completed."`
}

// StageRuleUpdate edits a rule. Its stage and its kind never change.
type StageRuleUpdate struct {
	ByID
	Scope      Nullable[RuleScope] `json:"scope,omitzero" doc:"The whole of its scope, or null for all tasks."`
	PoolID     *Ref                `json:"pool_id,omitempty" doc:"Assignment: the pool that works the task."`
	Target     *RuleTarget         `json:"target,omitempty" doc:"Assignment: lease the task that entered, or its parent."`
	CheckCode  *string             `json:"check_code,omitempty" rule:"max=63" doc:"Check: the check's code."`
	Mode       *CheckMode          `json:"mode,omitempty" doc:"Check: set it to pending on entry, or let no task enter until it has passed."`
	Predicate  *Predicate          `json:"predicate,omitempty" doc:"Sentinel: what must be true of the stage's checks."`
	Action     *RuleAction         `json:"action,omitempty" doc:"Sentinel: transition or hold. Resolution: resolve or unresolve."`
	ToStageID  *Ref                `json:"to_stage_id,omitempty" doc:"Sentinel: where a transition takes the task."`
	HoldReason *string             `json:"hold_reason,omitempty" rule:"max=2000" doc:"Sentinel: what a hold says."`
	Position   *int32              `json:"position,omitempty" rule:"min=0,max=1000000" doc:"Sentinel: the lowest is tried first."`
	Resolution *Resolution         `json:"resolution,omitempty" doc:"Resolution: how to resolve."`
}

// StageRuleFilter picks rules.
type StageRuleFilter struct {
	WorkflowPage
	StageID Ref      `json:"stage_id,omitempty" doc:"Only this stage's rules."`
	Kind    RuleKind `json:"kind,omitempty" doc:"Only rules of this kind."`
}

const stageRulePath = spacePath + "/stage_rules/:id"

// The operations on stage rules.
var (
	StageRulesCreate = declare[StageRuleCreate, StageRule](Decl{
		Name: "stage_rules_create", Summary: "Add an assignment, check, sentinel or resolution rule to a stage. Asking again gives the same rule.",
		Access: admins, Routes: create(spacePath + "/stage_rules"),
	})
	StageRulesGet = declare[ByID, StageRule](Decl{
		Name: "stage_rules_get", Summary: "Show a stage rule.",
		Effect: Reads, Access: readers, Routes: get(stageRulePath),
	})
	StageRulesList = declare[StageRuleFilter, List[StageRule]](Decl{
		Name: "stage_rules_list", Summary: "List rules by stage, sentinel rules in the order in which they are tried.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/stage_rules"),
	})
	StageRulesUpdate = declare[StageRuleUpdate, StageRule](Decl{
		Name: "stage_rules_update", Summary: "Edit a stage rule.",
		Access: admins, Routes: patch(stageRulePath),
	})
	StageRulesDelete = declare[ByID, Deleted](Decl{
		Name: "stage_rules_delete", Summary: "Remove a stage rule. Leases that it minted stand.",
		Access: admins, Routes: remove(stageRulePath),
	})
)
