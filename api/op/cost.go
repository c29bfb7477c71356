package op

// SpendingQuery names what to add up. With neither field it is the space's present UTC day.
type SpendingQuery struct {
	InSpace
	LeaseID int64 `json:"lease_id,omitempty" doc:"A lease, over all its dispatches."`
	TaskID  Ref   `json:"task_id,omitempty" doc:"A task, over all its leases."`
}

// Spending is usage beside the budget that limits it.
type Spending struct {
	Usage
	BudgetUSD *float64 `json:"budget_usd" doc:"Null if there is none."`
}

// UsageGrouping is what a day's usage is divided by.
type UsageGrouping string

// The groupings.
const (
	UsageBySpace    UsageGrouping = "space"
	UsageByPool     UsageGrouping = "pool"
	UsageByLLMToken UsageGrouping = "llm_token"
)

// Values lists the groupings.
func (UsageGrouping) Values() []UsageGrouping {
	return []UsageGrouping{UsageBySpace, UsageByPool, UsageByLLMToken}
}

// UsageFilter picks and groups daily usage.
type UsageFilter struct {
	InSpace
	Page
	By         UsageGrouping `json:"by,omitempty" doc:"Give each day one row (space, the default), or one for each pool or each LLM token."`
	Days       int32         `json:"days,omitempty" rule:"min=1,max=3660" doc:"How many UTC days to cover, today included. Default 30."`
	PoolID     Ref           `json:"pool_id,omitempty" doc:"Only this pool's usage."`
	LLMTokenID int64         `json:"llm_token_id,omitempty" doc:"Only this LLM token's usage."`
}

// DayUsage is what was reported on one UTC day.
type DayUsage struct {
	Day        string  `json:"day" col:"DAY" doc:"Such as 2030-01-31."`
	PoolID     *int64  `json:"pool_id" doc:"Set when grouped by pool."`
	PoolName   *string `json:"pool_name" col:"POOL"`
	LLMTokenID *int64  `json:"llm_token_id" col:"LLM TOKEN" doc:"Set when grouped by LLM token, unless the worker was served none."`
	Usage
}

// The operations that say what work has cost.
var (
	UsageGet = declare[SpendingQuery, Spending](Decl{
		Name: "usage_get", Summary: "Show the tokens and dollars of a lease, of a task or of the space today, with its budget.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/usage/total"),
	})
	UsageList = declare[UsageFilter, List[DayUsage]](Decl{
		Name: "usage_list", Summary: "List tokens and dollars by day, newest first, for the space or for each pool or LLM token.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/usage"),
	})
)
