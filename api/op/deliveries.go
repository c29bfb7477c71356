package op

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// InboundFailed records on a task's timeline that an inbound match's turn came and started nothing.
const InboundFailed EntryKind = "inbound_dispatch_failed"

// MatchState is where a match stands.
type MatchState string

// Only a dispatch is ever queued. It is done once it has minted its lease.
const (
	MatchQueued MatchState = "queued"
	MatchDone   MatchState = "done"
	MatchFailed MatchState = "failed"
)

// Values lists the states.
func (MatchState) Values() []MatchState { return []MatchState{MatchQueued, MatchDone, MatchFailed} }

// Match is one rule's response to one delivery.
type Match struct {
	ID         int64         `json:"id" col:"ID"`
	DeliveryID int64         `json:"delivery_id" col:"DELIVERY"`
	RuleID     int64         `json:"rule_id" col:"RULE"`
	Action     InboundAction `json:"action"`
	State      MatchState    `json:"state" col:"STATE"`
	Reason     *string       `json:"reason" doc:"Why it waits, failed or had nothing to do."`
	TaskID     *int64        `json:"task_id"`
	TaskKey    *string       `json:"task_key" col:"TASK"`
	PoolID     *int64        `json:"pool_id" col:"POOL"`
	LeaseID    *int64        `json:"lease_id" doc:"The lease that it minted."`
	CreatedAt  time.Time     `json:"created_at" col:"CREATED"`
}

func (m Match) String() string {
	if m.Reason == nil {
		return fmt.Sprintf("rule %d %s", m.RuleID, m.State)
	}
	return fmt.Sprintf("rule %d %s (%s)", m.RuleID, m.State, *m.Reason)
}

// Delivery is an event as a source received it.
type Delivery struct {
	ID         int64             `json:"id" col:"ID"`
	SourceID   int64             `json:"source_id"`
	DeliveryID *string           `json:"delivery_id" doc:"The sender's id for it."`
	ReceivedAt time.Time         `json:"received_at" col:"RECEIVED"`
	Headers    map[string]string `json:"headers" doc:"By lower-case name, without those that carry secrets."`
	Event      json.RawMessage   `json:"event" doc:"The body. Null in lists."`
	Matches    []Match           `json:"matches" col:"MATCHES"`
}

// Receipt is what a sender is told.
type Receipt struct {
	ID        int64 `json:"id"`
	Duplicate bool  `json:"duplicate"`
}

// DeliveryFilter lists a source's deliveries.
type DeliveryFilter struct {
	InSpace
	Page
	SourceID Ref `json:"source_id" rule:"required" doc:"The source's id or key."`
}

// DeliveryReplay tries rules on a stored delivery again.
type DeliveryReplay struct {
	ByID
	RuleID Ref `json:"rule_id,omitempty" doc:"Only this rule. Default: every enabled rule of the source."`
}

// QueueFilter picks queued matches.
type QueueFilter struct {
	InSpace
	Page
	TaskID Ref `json:"task_id,omitempty" doc:"Only matches for this task."`
	PoolID Ref `json:"pool_id,omitempty" doc:"Only matches for this pool."`
}

// ParseEvent checks a delivery's JSON and returns it fit to store: NUL and bad UTF-8 become U+FFFD.
// An empty body is an empty object.
func ParseEvent(body []byte) (json.RawMessage, error) {
	if body = trimJSON(body); len(body) == 0 {
		return json.RawMessage("{}"), nil
	}
	if fault := checkJSON(body, MaxJSONDepth); fault != nil {
		if errors.Is(fault, errTooDeep) {
			return nil, tooDeep("event")
		}
		return nil, malformedRequest("a delivery must be JSON in UTF-8, or a form whose payload field is")
	}
	event, _ := storableDocument("event", body, true) // It refuses nothing that it may scrub.
	return event, nil
}

const (
	deliveriesPath   = spacePath + "/inbound_deliveries"
	inboundQueuePath = spacePath + "/inbound_queue"
)

// The operations on deliveries and the dispatch queue.
var (
	InboundDeliveriesList = declare[DeliveryFilter, List[Delivery]](Decl{
		Name: "inbound_deliveries_list", Summary: "List a source's deliveries and what came of each, newest first.",
		Effect: Reads, Access: readers, Routes: get(deliveriesPath),
	})
	InboundDeliveriesGet = declare[ByID, Delivery](Decl{
		Name: "inbound_deliveries_get", Summary: "Show a delivery with its event.",
		Effect: Reads, Access: readers, Routes: get(deliveriesPath + "/:id"),
	})
	InboundDeliveriesReplay = declare[DeliveryReplay, Delivery](Decl{
		Name: "inbound_deliveries_replay", Summary: "Try the rules, as they are now, on a delivery again.",
		Effect: Unlocked, Access: writers, Routes: post(deliveriesPath + "/:id/replay"),
	})
	InboundQueueList = declare[QueueFilter, List[Match]](Decl{
		Name: "inbound_queue_list", Summary: "List the matches that wait for a lease to end, in the order of their turns.",
		Effect: Reads, Access: readers, Routes: get(inboundQueuePath),
	})
	InboundQueueRemove = declare[ByID, Match](Decl{
		Name: "inbound_queue_remove", Summary: "Take a match out of the queue, so that it never runs.",
		Access: writers, Routes: remove(inboundQueuePath + "/:id"),
	})
)
