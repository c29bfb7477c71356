package op

import "time"

// LLMProvider is a vendor's registration in a space or in the instance.
type LLMProvider struct {
	ID     int64  `json:"id" col:"ID"`
	Vendor string `json:"vendor" col:"VENDOR"`
	Sharing
	BaseURL   *string   `json:"base_url" col:"BASE URL"`
	Problem   *string   `json:"problem" col:"PROBLEM" doc:"Why it has no token to serve now. Null if it has one."`
	CreatedAt time.Time `json:"created_at"`
}

// LLMProviderRegister registers a vendor.
type LLMProviderRegister struct {
	Owner
	Vendor  string `json:"vendor" rule:"required,max=200" doc:"anthropic, openai, google, eurouter or tensorx."`
	BaseURL string `json:"base_url,omitempty" rule:"format=url,max=2000" doc:"Where workers reach the vendor's API, if not at its usual address."`
	SharingChange
}

// LLMProviderUpdate changes a registration.
type LLMProviderUpdate struct {
	Owned
	BaseURL Nullable[string] `json:"base_url,omitzero" rule:"format=url,max=2000" doc:"Where workers reach the vendor's API. Null means its usual address."`
	SharingChange
}

// LimitPeriod is the stretch of the UTC calendar over which a token's limit is counted.
type LimitPeriod string

// The periods.
const (
	PerDay   LimitPeriod = "day"
	PerMonth LimitPeriod = "month"
)

// Values lists the periods.
func (LimitPeriod) Values() []LimitPeriod { return []LimitPeriod{PerDay, PerMonth} }

// LLMTokenState says whether a token can be served, or else why not.
type LLMTokenState string

// The states. The last three are the vendor's word, as a worker reported it.
const (
	LLMTokenUsable      LLMTokenState = "usable"
	LLMTokenRevoked     LLMTokenState = "revoked"
	LLMTokenUnreadable  LLMTokenState = "unreadable"
	LLMTokenOverLimit   LLMTokenState = "over_limit"
	LLMTokenUnpriced    LLMTokenState = "unpriced"
	LLMTokenRateLimited LLMTokenState = "rate_limited"
	LLMTokenOutOfCredit LLMTokenState = "out_of_credit"
	LLMTokenRejected    LLMTokenState = "rejected"
)

// Values lists the states.
func (LLMTokenState) Values() []LLMTokenState {
	return []LLMTokenState{
		LLMTokenUsable, LLMTokenRevoked, LLMTokenUnreadable, LLMTokenOverLimit, LLMTokenUnpriced,
		LLMTokenRateLimited, LLMTokenOutOfCredit, LLMTokenRejected,
	}
}

// VendorVerdict is one of the states that a worker can report.
type VendorVerdict LLMTokenState

// Values lists the verdicts.
func (VendorVerdict) Values() []VendorVerdict {
	return []VendorVerdict{VendorRateLimited, VendorOutOfCredit, VendorRejected}
}

// The verdicts.
const (
	VendorRateLimited = VendorVerdict(LLMTokenRateLimited)
	VendorOutOfCredit = VendorVerdict(LLMTokenOutOfCredit)
	VendorRejected    = VendorVerdict(LLMTokenRejected)
)

// LLMToken is a key to a vendor's API, without the key itself.
type LLMToken struct {
	ID           int64          `json:"id" col:"ID"`
	ProviderID   int64          `json:"provider_id"`
	Name         *string        `json:"name" col:"NAME"`
	State        LLMTokenState  `json:"state" col:"STATE" doc:"For the instance's token, this leaves out what holds it back in single spaces."`
	Holds        []LLMTokenHold `json:"holds" col:"HELD IN" doc:"Where the vendor's word holds it back."`
	SpentUSD     float64        `json:"spent_usd" col:"SPENT" doc:"The known cost of its usage in the present limit_period."`
	Unpriced     bool           `json:"unpriced" doc:"Some usage in that period, since the token was last released, has no known price."`
	LimitUSD     *float64       `json:"limit_usd" col:"LIMIT"`
	LimitPeriod  LimitPeriod    `json:"limit_period" col:"PER"`
	LastServedAt *time.Time     `json:"last_served_at" col:"LAST SERVED"`
	CreatedAt    time.Time      `json:"created_at"`
	RevokedAt    *time.Time     `json:"revoked_at"`
}

// LLMTokenHold keeps a token from one space's workers.
type LLMTokenHold struct {
	SpaceKey string        `json:"space_key"`
	State    VendorVerdict `json:"state"`
	Until    *time.Time    `json:"until" doc:"Null if it lasts until a person releases the token."`
	Message  *string       `json:"message" doc:"What the vendor said."`
	LeaseID  int64         `json:"lease_id" doc:"The lease that reported it."`
}

func (h LLMTokenHold) String() string { return h.SpaceKey + " (" + string(h.State) + ")" }

// OfProvider names the registration that a token belongs to.
type OfProvider struct {
	Owner
	ProviderID Ref `json:"provider_id" rule:"required" doc:"The registration's id, or its vendor."`
}

// LLMTokenPage lists a registration's tokens.
type LLMTokenPage struct {
	OfProvider
	Page
}

// LLMTokenCreate adds a token.
type LLMTokenCreate struct {
	OfProvider
	Token       string      `json:"token" rule:"required,secret,max=16384" doc:"The vendor's API key. It cannot be read back."`
	Name        string      `json:"name,omitempty" rule:"format=line,max=200" doc:"Something to tell it by."`
	LimitUSD    *float64    `json:"limit_usd,omitempty" rule:"min=0,max=1000000000" doc:"Stop serving it once its reported usage costs this much."`
	LimitPeriod LimitPeriod `json:"limit_period,omitempty" doc:"The UTC day or month over which the limit is counted. Default month."`
}

// LLMTokenUpdate changes a live token.
type LLMTokenUpdate struct {
	Owned
	Name        Nullable[string]  `json:"name,omitzero" rule:"format=line,max=200" doc:"Something to tell it by."`
	LimitUSD    Nullable[float64] `json:"limit_usd,omitzero" rule:"min=0,max=1000000000" doc:"Stop serving it once its reported usage costs this much. Null clears the limit."`
	LimitPeriod *LimitPeriod      `json:"limit_period,omitempty" doc:"The UTC day or month over which the limit is counted."`
}

// The operations on LLM providers and their tokens.
var (
	LLMProvidersRegister = declare[LLMProviderRegister, LLMProvider](Decl{
		Name: "llm_providers_register", Summary: "Register an LLM vendor for a space or, with no space, for the instance.",
		Access: ownerAdmins, Routes: inBoth(create, "/llm_providers"),
	})
	LLMProvidersList = declare[OwnerPage, List[LLMProvider]](Decl{
		Name: "llm_providers_list", Summary: "List the registrations that serve a space, its own and the instance's.",
		Effect: Reads, Access: ownerReaders, Routes: inBoth(get, "/llm_providers"),
	})
	LLMProvidersGet = declare[Owned, LLMProvider](Decl{
		Name: "llm_providers_get", Summary: "Get a registration.",
		Effect: Reads, Access: ownerReaders.via(NounLLMProvider, "id"), Routes: inBoth(get, "/llm_providers/:id"),
	})
	LLMProvidersUpdate = declare[LLMProviderUpdate, LLMProvider](Decl{
		Name: "llm_providers_update", Summary: "Change a registration's base URL, or who can use it.",
		Access: ownerAdmins.via(NounLLMProvider, "id"), Routes: inBoth(patch, "/llm_providers/:id"),
	})
	LLMProvidersDelete = declare[Owned, Deleted](Decl{
		Name: "llm_providers_delete", Summary: "Delete a registration with all its tokens.",
		Access: ownerAdmins.via(NounLLMProvider, "id"), Routes: inBoth(remove, "/llm_providers/:id"),
	})
	LLMTokensCreate = declare[LLMTokenCreate, LLMToken](Decl{
		Name: "llm_tokens_create", Summary: "Add a vendor's API key to a registration.",
		Access: ownerAdmins.via(NounLLMProvider, "provider_id"), Routes: inBoth(create, "/llm_tokens"),
	})
	LLMTokensList = declare[LLMTokenPage, List[LLMToken]](Decl{
		Name: "llm_tokens_list", Summary: "List a registration's tokens, with the state and spend of each.",
		Effect: Reads, Access: ownerReaders.via(NounLLMProvider, "provider_id"), Routes: inBoth(get, "/llm_tokens"),
	})
	LLMTokensUpdate = declare[LLMTokenUpdate, LLMToken](Decl{
		Name: "llm_tokens_update", Summary: "Set or clear a token's limit.",
		Access: ownerAdmins.via(NounLLMToken, "id"), Routes: inBoth(patch, "/llm_tokens/:id"),
	})
	LLMTokensRelease = declare[Owned, LLMToken](Decl{
		Name: "llm_tokens_release", Summary: "Serve a token again after workers' reports held it back.",
		Access: ownerAdmins.via(NounLLMToken, "id"), Routes: inBoth(post, "/llm_tokens/:id/release"),
	})
	LLMTokensRevoke = declare[Owned, LLMToken](Decl{
		Name: "llm_tokens_revoke", Summary: "Erase a token, so that no further worker is served it.",
		Access: ownerAdmins.via(NounLLMToken, "id"), Routes: inBoth(post, "/llm_tokens/:id/revoke"),
	})
)
