package op

// LLMModel is a model that an agent version can choose.
type LLMModel struct {
	Vendor        string      `json:"vendor" col:"VENDOR"`
	VendorTitle   string      `json:"vendor_title"`
	Model         string      `json:"model" col:"MODEL"`
	Efforts       []string    `json:"efforts" col:"EFFORTS"`
	DefaultEffort *string     `json:"default_effort" col:"DEFAULT"`
	Deprecated    bool        `json:"deprecated" col:"DEPRECATED"`
	Prices        ModelPrices `json:"prices"`
}

// ModelPrices are US dollars per million tokens. Null is unknown, which is not free.
type ModelPrices struct {
	Input      *float64 `json:"input" rule:"min=0" doc:"For input tokens."`
	Output     *float64 `json:"output" rule:"min=0" doc:"For output tokens."`
	CacheRead  *float64 `json:"cache_read" rule:"min=0" doc:"For tokens read from the prompt cache."`
	CacheWrite *float64 `json:"cache_write" rule:"min=0" doc:"For tokens written to the prompt cache."`
}

// ModelFilter picks models.
type ModelFilter struct {
	Page
	Vendor string `json:"vendor,omitempty" rule:"max=200" doc:"Only this vendor's models."`
}

// ModelRef names a model.
type ModelRef struct {
	Vendor string `json:"vendor" rule:"required,max=200" doc:"Who sells it."`
	Model  string `json:"model" rule:"required,max=200" doc:"The name that the vendor's API expects."`
}

// ModelSet defines a model in full.
type ModelSet struct {
	ModelRef
	Efforts       []string    `json:"efforts,omitempty" rule:"max=20,each=200" doc:"The efforts that it accepts."`
	DefaultEffort string      `json:"default_effort,omitempty" rule:"max=200" doc:"The effort that it uses when given none."`
	Deprecated    bool        `json:"deprecated,omitempty" doc:"No more versions can be published with it."`
	Prices        ModelPrices `json:"prices,omitzero" doc:"US dollars per million tokens."`
}

// ModelDeleted confirms that the instance's own definition of a model is gone.
type ModelDeleted struct {
	ModelRef
	Deleted bool `json:"deleted"`
}

var modelKeepers = Access{Level: InstanceLevel, Role: RoleAdmin}

// The operations on the model catalogue.
var (
	LLMModelsList = declare[ModelFilter, List[LLMModel]](Decl{
		Name: "llm_models_list", Summary: "List the models that an agent version can choose, by vendor and then model.",
		Effect: Reads, Access: Access{Level: InstanceLevel, Role: RoleRead, Workers: true}, Routes: get("/llm_models"),
		Ignored: []string{"space_key"}, // Every space has the same catalogue.
	})
	LLMModelsSet = declare[ModelSet, LLMModel](Decl{
		Name: "llm_models_set", Summary: "Add a model to the catalogue, or replace the whole definition of one.",
		Access: modelKeepers, Routes: post("/llm_models"),
	})
	LLMModelsDelete = declare[ModelRef, ModelDeleted](Decl{
		Name: "llm_models_delete", Summary: "Remove what llm_models_set defined. A built-in model goes back to its built-in definition.",
		Access: modelKeepers, Routes: remove("/llm_models"),
	})
)
