package op

import (
	"encoding/json"
	"time"
)

// EventType is what a webhook tells of.
type EventType string

// The events. Only webhooks_test sends EventTest, which needs no subscription.
const (
	EventHoldPlaced        EventType = "hold.placed"
	EventHoldCleared       EventType = "hold.cleared"
	EventQuestionAsked     EventType = "question.asked"
	EventApprovalRequested EventType = "approval.requested"
	EventApprovalDecided   EventType = "approval.decided"
	EventTaskMoved         EventType = "task.moved"
	EventLeaseEnded        EventType = "lease.ended"
	EventTest              EventType = "webhook.test"
)

// Values lists the events that a webhook can subscribe to.
func (EventType) Values() []EventType {
	return []EventType{
		EventHoldPlaced, EventHoldCleared, EventQuestionAsked, EventApprovalRequested, EventApprovalDecided, EventTaskMoved, EventLeaseEnded,
	}
}

// Event is the body that a webhook of the standard format is sent.
type Event struct {
	Type      EventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      EventData `json:"data"`
}

// EventData says what happened, and to what. The task and the lease are as the transaction left them.
type EventData struct {
	SpaceKey string `json:"space_key"`
	By       string `json:"by"`
	// Entry is what the task's timeline says of it.
	Entry EntryData  `json:"entry"`
	Task  *EventTask `json:"task"`
	Lease *Lease     `json:"lease"`
}

// EventTask is a task, without its description, and the address of its page.
type EventTask struct {
	Task
	URL string `json:"url"`
}

// WebhookFormat is the shape of the bodies that a webhook is sent.
type WebhookFormat string

// The formats.
const (
	FormatStandard WebhookFormat = "standard"
	FormatSlack    WebhookFormat = "slack"
)

// Values lists the formats.
func (WebhookFormat) Values() []WebhookFormat { return []WebhookFormat{FormatStandard, FormatSlack} }

// Webhook is an address to which a space sends events.
type Webhook struct {
	ID               int64         `json:"id" col:"ID"`
	Name             string        `json:"name" col:"NAME"`
	URL              *string       `json:"url" col:"URL" doc:"Only its scheme and host. Null if a credential holds it."`
	URLCredential    *string       `json:"url_credential"`
	Format           WebhookFormat `json:"format" col:"FORMAT"`
	Events           []EventType   `json:"events" col:"EVENTS"`
	StageIDs         []int64       `json:"stage_ids" doc:"The stages that a move must enter. Empty means any."`
	Secret           *string       `json:"secret" doc:"The signing secret, in the one reply that generated it."`
	SecretCredential *string       `json:"secret_credential"`
	Enabled          bool          `json:"enabled" col:"ENABLED"`
	CreatedAt        time.Time     `json:"created_at"`
}

// WebhookSettings are the fields that creating and editing a webhook share.
type WebhookSettings struct {
	URL              string        `json:"url,omitempty" rule:"secret,format=url,max=4096" doc:"Where to post. It is encrypted, and never shown whole."`
	URLCredential    string        `json:"url_credential,omitempty" rule:"format=line,max=200" doc:"The name of a credential that holds the URL, in place of url."`
	SecretCredential string        `json:"secret_credential,omitempty" rule:"format=line,max=200" doc:"The name of a credential that holds the signing secret, in base64. Without one a secret is generated."`
	Format           WebhookFormat `json:"format,omitempty" doc:"standard sends the event and its task, and is the default. slack sends a chat message."`
	StageIDs         *[]Ref        `json:"stage_ids,omitempty" rule:"max=100" doc:"Send task.moved only for moves into these stages. Empty means any."`
	Enabled          *bool         `json:"enabled,omitempty" doc:"Whether it is sent anything. A new webhook is."`
}

// WebhookCreate makes a webhook.
type WebhookCreate struct {
	InSpace
	Name   string      `json:"name" rule:"required,format=key,max=100" doc:"A name that is unique in the space."`
	Events []EventType `json:"events" rule:"required,min=1,max=20" doc:"The events to send."`
	WebhookSettings
}

// WebhookUpdate edits a webhook.
type WebhookUpdate struct {
	ByID
	Name   string      `json:"name,omitempty" rule:"format=key,max=100" doc:"A new name."`
	Events []EventType `json:"events,omitzero" rule:"min=1,max=20" doc:"The events to send."`
	WebhookSettings
	RotateSecret bool `json:"rotate_secret,omitempty" doc:"Generate a new signing secret, which signs every attempt from now on."`
}

// WebhookDeliveryState is where a delivery stands.
type WebhookDeliveryState string

// A delivery is pending until an attempt succeeds or the last one fails.
const (
	WebhookPending   WebhookDeliveryState = "pending"
	WebhookDelivered WebhookDeliveryState = "delivered"
	WebhookFailed    WebhookDeliveryState = "failed"
)

// Values lists the states.
func (WebhookDeliveryState) Values() []WebhookDeliveryState {
	return []WebhookDeliveryState{WebhookPending, WebhookDelivered, WebhookFailed}
}

// WebhookDelivery is one event on its way to one webhook.
type WebhookDelivery struct {
	ID            int64                `json:"id" col:"ID"`
	WebhookID     int64                `json:"webhook_id"`
	MessageID     string               `json:"message_id" doc:"The webhook-id header, the same in every attempt."`
	Event         string               `json:"event" col:"EVENT"`
	TaskKey       *string              `json:"task_key" col:"TASK"`
	State         WebhookDeliveryState `json:"state" col:"STATE"`
	Attempts      int32                `json:"attempts" col:"ATTEMPTS"`
	LastStatus    *int32               `json:"last_status" col:"STATUS" doc:"The last attempt's HTTP status. Null if it got none."`
	LastError     *string              `json:"last_error" col:"ERROR"`
	LastAttemptAt *time.Time           `json:"last_attempt_at"`
	NextAttemptAt *time.Time           `json:"next_attempt_at" col:"NEXT TRY"`
	CreatedAt     time.Time            `json:"created_at"`
	Body          json.RawMessage      `json:"body" doc:"The event in the standard format. Null in lists."`
}

// WebhookDeliveryFilter lists a webhook's deliveries.
type WebhookDeliveryFilter struct {
	InSpace
	Page
	WebhookID Ref                  `json:"webhook_id" rule:"required" doc:"The webhook's id or name."`
	State     WebhookDeliveryState `json:"state,omitempty" doc:"Only deliveries in this state."`
}

const (
	webhooksPath          = spacePath + "/webhooks"
	webhookDeliveriesPath = spacePath + "/webhook_deliveries"
)

// The operations on outbound webhooks and their deliveries.
var (
	WebhooksCreate = declare[WebhookCreate, Webhook](Decl{
		Name: "webhooks_create", Summary: "Send some of the space's events to a URL.",
		Access: admins, Routes: create(webhooksPath),
	})
	WebhooksGet = declare[ByID, Webhook](Decl{
		Name: "webhooks_get", Summary: "Show a webhook.",
		Effect: Reads, Access: readers, Routes: get(webhooksPath + "/:id"),
	})
	WebhooksList = declare[SpacePage, List[Webhook]](Decl{
		Name: "webhooks_list", Summary: "List webhooks.",
		Effect: Reads, Access: readers, Routes: get(webhooksPath),
	})
	WebhooksUpdate = declare[WebhookUpdate, Webhook](Decl{
		Name: "webhooks_update", Summary: "Edit, enable or disable a webhook. Pending deliveries follow the change.",
		Access: admins, Routes: patch(webhooksPath + "/:id"),
	})
	WebhooksDelete = declare[ByID, Deleted](Decl{
		Name: "webhooks_delete", Summary: "Delete a webhook with its deliveries, pending ones included.",
		Access: admins, Routes: remove(webhooksPath + "/:id"),
	})
	WebhooksTest = declare[ByID, WebhookDelivery](Decl{
		Name: "webhooks_test", Summary: "Queue a test event for a webhook. Its delivery shows how that went.",
		Access: admins, Routes: post(webhooksPath + "/:id/test"),
	})

	WebhookDeliveriesList = declare[WebhookDeliveryFilter, List[WebhookDelivery]](Decl{
		Name: "webhook_deliveries_list", Summary: "List a webhook's deliveries, newest first.",
		Effect: Reads, Access: readers, Routes: get(webhookDeliveriesPath),
	})
	WebhookDeliveriesGet = declare[ByID, WebhookDelivery](Decl{
		Name: "webhook_deliveries_get", Summary: "Show a webhook's delivery with its event.",
		Effect: Reads, Access: readers, Routes: get(webhookDeliveriesPath + "/:id"),
	})
	WebhookDeliveriesRetry = declare[ByID, WebhookDelivery](Decl{
		Name: "webhook_deliveries_retry", Summary: "Send a delivery again now, under the same id, with a fresh day of retries.",
		Access: admins, Routes: post(webhookDeliveriesPath + "/:id/retry"),
	})
)
