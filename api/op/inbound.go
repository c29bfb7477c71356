package op

import "time"

// InboundPath is where senders post, followed by a space's key and a source's. It is outside the
// API's prefix, so that a proxy can expose it alone.
const InboundPath = "/inbound"

// Scheme is how a sender shows that it holds a source's secret.
type Scheme string

// The schemes.
const (
	SchemeGitHub   Scheme = "github"
	SchemeStandard Scheme = "standard"
	SchemeToken    Scheme = "token"
)

// Values lists the schemes.
func (Scheme) Values() []Scheme { return []Scheme{SchemeGitHub, SchemeStandard, SchemeToken} }

// InboundSource is an address to which another system sends events.
type InboundSource struct {
	ID        int64     `json:"id" col:"ID"`
	Key       string    `json:"key" col:"KEY"`
	Scheme    Scheme    `json:"scheme" col:"SCHEME"`
	URL       string    `json:"url" col:"URL" doc:"Where the sender posts."`
	CreatedAt time.Time `json:"created_at"`
}

// InboundSourceCreate makes a source.
type InboundSourceCreate struct {
	InSpace
	Key    string `json:"key" rule:"required,format=key,max=100" doc:"The last part of its URL."`
	Scheme Scheme `json:"scheme" rule:"required" doc:"github checks X-Hub-Signature-256, standard follows Standard Webhooks, and token takes a bearer token."`
	Secret string `json:"secret" rule:"required,secret,format=line,max=4096" doc:"What the sender signs with or presents. It is never shown again."`
}

// InboundSourceUpdate replaces a source's secret.
type InboundSourceUpdate struct {
	ByID
	Scheme *Scheme `json:"scheme,omitempty" doc:"A new scheme."`
	Secret string  `json:"secret" rule:"required,secret,format=line,max=4096" doc:"The new secret. The old one stops working at once."`
}

// InboundAction is what an inbound rule does with an event that it matches.
type InboundAction string

// The actions.
const (
	InboundDispatch   InboundAction = "dispatch_worker"
	InboundComment    InboundAction = "comment"
	InboundCreateTask InboundAction = "create_task"
)

// Values lists the actions.
func (InboundAction) Values() []InboundAction {
	return []InboundAction{InboundDispatch, InboundComment, InboundCreateTask}
}

// InboundRule acts on some of a source's events.
type InboundRule struct {
	ID         int64         `json:"id" col:"ID"`
	SourceID   int64         `json:"source_id" col:"SOURCE"`
	Name       *string       `json:"name" col:"NAME"`
	Action     InboundAction `json:"action" col:"ACTION"`
	Enabled    bool          `json:"enabled" col:"ENABLED"`
	When       *string       `json:"when" col:"WHEN"`
	Task       *string       `json:"task"`
	PoolID     *int64        `json:"pool_id" doc:"Null for other actions than dispatch_worker, or if its pool was deleted."`
	Body       *string       `json:"body"`
	Template   *TaskTemplate `json:"template"`
	ExternalID *string       `json:"external_id"`
	CreatedAt  time.Time     `json:"created_at"`
}

// InboundRuleSettings are the fields that creating and editing an inbound rule share.
type InboundRuleSettings struct {
	Name       Nullable[string] `json:"name,omitzero" rule:"format=key,max=100" doc:"A name to use in place of its id."`
	When       Nullable[string] `json:"when,omitzero" rule:"max=65536" doc:"Liquid over event and headers that renders true for a match. Without it every event matches."`
	Task       string           `json:"task,omitempty" rule:"max=65536" doc:"For dispatch_worker and comment: Liquid that renders a task's key, or property=value."`
	PoolID     Ref              `json:"pool_id,omitempty" doc:"For dispatch_worker: the pool to start."`
	Body       string           `json:"body,omitempty" rule:"max=65536" doc:"For comment: Liquid that renders the comment."`
	Template   *TaskTemplate    `json:"template,omitempty" doc:"For create_task: the task to create."`
	ExternalID Nullable[string] `json:"external_id,omitzero" rule:"max=65536" doc:"For create_task: Liquid that renders an id, for which the space gets one task at most."`
	Enabled    *bool            `json:"enabled,omitempty" doc:"Whether it is tried on new events. A new rule is."`
}

// InboundRuleCreate makes an inbound rule.
type InboundRuleCreate struct {
	InSpace
	SourceID Ref           `json:"source_id" rule:"required" doc:"The source's id or key."`
	Action   InboundAction `json:"action" rule:"required" doc:"What a match does."`
	InboundRuleSettings
}

// InboundRuleUpdate edits an inbound rule.
type InboundRuleUpdate struct {
	ByID
	InboundRuleSettings
}

// InboundRuleFilter picks inbound rules.
type InboundRuleFilter struct {
	InSpace
	Page
	SourceID Ref `json:"source_id,omitempty" doc:"Only this source's rules."`
}

const (
	inboundSourcesPath = spacePath + "/inbound_sources"
	inboundRulesPath   = spacePath + "/inbound_rules"
)

// The operations on inbound sources and rules.
var (
	InboundSourcesCreate = declare[InboundSourceCreate, InboundSource](Decl{
		Name: "inbound_sources_create", Summary: "Make a URL to which another system can send events.",
		Access: admins, Routes: create(inboundSourcesPath),
	})
	InboundSourcesGet = declare[ByID, InboundSource](Decl{
		Name: "inbound_sources_get", Summary: "Show an inbound source.",
		Effect: Reads, Access: readers, Routes: get(inboundSourcesPath + "/:id"),
	})
	InboundSourcesList = declare[SpacePage, List[InboundSource]](Decl{
		Name: "inbound_sources_list", Summary: "List inbound sources.",
		Effect: Reads, Access: readers, Routes: get(inboundSourcesPath),
	})
	InboundSourcesUpdate = declare[InboundSourceUpdate, InboundSource](Decl{
		Name: "inbound_sources_update", Summary: "Replace an inbound source's secret, and with it the scheme if need be.",
		Access: admins, Routes: patch(inboundSourcesPath + "/:id"),
	})
	InboundSourcesDelete = declare[ByID, Deleted](Decl{
		Name: "inbound_sources_delete", Summary: "Delete an inbound source with its rules, deliveries and queued matches.",
		Access: admins, Routes: remove(inboundSourcesPath + "/:id"),
	})

	InboundRulesCreate = declare[InboundRuleCreate, InboundRule](Decl{
		Name: "inbound_rules_create", Summary: "Start a pool, comment or create a task when a matching event arrives.",
		Access: admins, Routes: create(inboundRulesPath),
	})
	InboundRulesGet = declare[ByID, InboundRule](Decl{
		Name: "inbound_rules_get", Summary: "Show an inbound rule.",
		Effect: Reads, Access: readers, Routes: get(inboundRulesPath + "/:id"),
	})
	InboundRulesList = declare[InboundRuleFilter, List[InboundRule]](Decl{
		Name: "inbound_rules_list", Summary: "List inbound rules, in the order in which they are tried.",
		Effect: Reads, Access: readers, Routes: get(inboundRulesPath),
	})
	InboundRulesUpdate = declare[InboundRuleUpdate, InboundRule](Decl{
		Name: "inbound_rules_update", Summary: "Edit, enable or disable an inbound rule. Its queued matches still run.",
		Access: admins, Routes: patch(inboundRulesPath + "/:id"),
	})
	InboundRulesDelete = declare[ByID, Deleted](Decl{
		Name: "inbound_rules_delete", Summary: "Delete an inbound rule. Its queued matches still run.",
		Access: admins, Routes: remove(inboundRulesPath + "/:id"),
	})
)
