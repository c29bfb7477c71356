package op

import "time"

// WaitingOnLLMToken is the timeline entry of a lease whose pool waits for a token.
const WaitingOnLLMToken EntryKind = "dispatch_waiting_on_llm_token"

// TokenCounts are a model's tokens, each counted under one heading only.
type TokenCounts struct {
	InputTokens      int64 `json:"input_tokens,omitempty" rule:"min=0,max=1000000000000" doc:"Input that was neither read from nor written to a cache."`
	OutputTokens     int64 `json:"output_tokens,omitempty" rule:"min=0,max=1000000000000" doc:"Output, reasoning included."`
	CacheReadTokens  int64 `json:"cache_read_tokens,omitempty" rule:"min=0,max=1000000000000" doc:"Input read from the vendor's cache."`
	CacheWriteTokens int64 `json:"cache_write_tokens,omitempty" rule:"min=0,max=1000000000000" doc:"Input written to the vendor's cache."`
}

// UsageReport is all that a worker has used since it was dispatched.
type UsageReport struct {
	LeaseRef
	TokenCounts
	CostUSD *float64 `json:"cost_usd,omitempty" rule:"min=0,max=1000000" doc:"What it all cost. Without it, the counts are priced from the model catalogue."`
}

// Usage is what has been used, and its cost.
type Usage struct {
	InputTokens      int64    `json:"input_tokens" col:"INPUT"`
	OutputTokens     int64    `json:"output_tokens" col:"OUTPUT"`
	CacheReadTokens  int64    `json:"cache_read_tokens" col:"CACHE READ"`
	CacheWriteTokens int64    `json:"cache_write_tokens" col:"CACHE WRITE"`
	CostUSD          *float64 `json:"cost_usd" col:"USD" doc:"Null if any of it has no known price."`
	KnownCostUSD     float64  `json:"known_cost_usd" doc:"The cost of the part whose price is known."`
}

// UsageReceipt is the dispatch's usage as it now stands.
type UsageReceipt struct {
	Usage
	LeaseEnded bool   `json:"lease_ended" doc:"The lease has ended, as it does when usage passes a budget. Stop the work at once."`
	Reason     string `json:"reason,omitempty" doc:"Why it ended."`
}

// LLMTokenReport passes on a vendor's refusal of the token that the worker was served.
type LLMTokenReport struct {
	LeaseRef
	State             VendorVerdict `json:"state" rule:"required" doc:"What the vendor said of the token."`
	RetryAfterSeconds int32         `json:"retry_after_seconds,omitempty" rule:"min=0,max=604800" doc:"How long a rate limit lasts. Default 60."`
	Message           string        `json:"message,omitempty" rule:"scrub,max=65536" doc:"The vendor's own words."`
}

// LLMTokenReceipt says how the token is now held back.
type LLMTokenReceipt struct {
	State        VendorVerdict `json:"state"`
	Until        *time.Time    `json:"until" doc:"Null if it lasts until a person releases the token."`
	DeferSeconds int32         `json:"defer_seconds,omitempty" doc:"Set for a rate limit if the pool waits for tokens: save the work and defer for this long, instead of failing."`
}

// What a worker reports about its use of a model.
var (
	LeaseReportUsage = declare[UsageReport, UsageReceipt](Decl{
		Name: "lease_report_usage", Summary: "Report the totals of what this dispatch has used so far. They never go down.",
		Access: ownLease, Routes: post("/leases/:id/report_usage"),
	})
	LeaseReportLLMToken = declare[LLMTokenReport, LLMTokenReceipt](Decl{
		Name: "lease_report_llm_token", Summary: "Report that the vendor refused this lease's LLM token, which holds it back in this space.",
		Access: ownLease, Routes: post("/leases/:id/report_llm_token"),
	})
)
