package op

// OverviewSample is how many of the window's latest moves the time at each stage is taken from.
const OverviewSample = 2000

// OverviewQuery picks the window of an overview.
type OverviewQuery struct {
	InSpace
	Days int32 `json:"days,omitempty" rule:"min=1,max=90" doc:"How many UTC days to cover, today included. Default 14."`
}

// Timing sums up lengths of time. With a count of zero, the others are zero too.
type Timing struct {
	Count         int64   `json:"count"`
	MedianSeconds float64 `json:"median_seconds"`
	P90Seconds    float64 `json:"p90_seconds" doc:"Nine in ten took no longer."`
}

// Figures say what a space did in some span of time.
type Figures struct {
	Created   int64   `json:"created" doc:"Tasks created."`
	Completed int64   `json:"completed" doc:"Tasks resolved as completed, and not reopened since."`
	Succeeded int64   `json:"succeeded" doc:"Leases that succeeded."`
	Failed    int64   `json:"failed" doc:"Leases that failed, were killed or were lost."`
	QueueWait Timing  `json:"queue_wait" doc:"From minting to dispatch, for leases that were dispatched once."`
	PeakVCPUs float64 `json:"peak_vcpus" doc:"The most vCPU that workers had at once. A lease counts for its latest dispatch."`
}

// DayFigures are one UTC day's figures.
type DayFigures struct {
	Day string `json:"day" doc:"Such as 2030-01-31."`
	Figures
}

// StageTiming is how long tasks stayed at a stage before they moved on.
type StageTiming struct {
	StageID int64 `json:"stage_id"`
	Timing
}

// PoolOutcomes counts how a pool's leases ended. Cancelled ones are in neither count.
type PoolOutcomes struct {
	PoolID    int64 `json:"pool_id"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
}

// Overview is how a space's work has flowed.
type Overview struct {
	Total      Figures        `json:"total"`
	Days       []DayFigures   `json:"days" doc:"Every day of the window, oldest first."`
	Stages     []StageTiming  `json:"stages" doc:"From the window's latest 2,000 moves."`
	Pools      []PoolOutcomes `json:"pools" doc:"Those with most failures first."`
	VCPUsInUse float64        `json:"vcpus_in_use"`
	MaxVCPUs   *float64       `json:"max_vcpus" doc:"The lower of the space's ceiling and the instance's, as they are now."`
}

// SpacesOverview leaves cost to usage_list.
var SpacesOverview = declare[OverviewQuery, Overview](Decl{
	Name: "spaces_overview", Summary: "Show throughput, time at each stage, queue wait, failures and vCPU over recent days.",
	Effect: Reads, Access: readers, Routes: get(spacePath + "/overview"),
})
