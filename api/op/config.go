package op

// SpaceApply brings a space into line with a file.
type SpaceApply struct {
	SpaceKey    string `json:"space_key,omitempty" doc:"The space to change, whatever the file says. An instance admin can leave it out for the file's own, which is created if it is missing."`
	YAML        string `json:"yaml" rule:"required,max=3145728" doc:"The file's text, in the form that spaces_export gives."`
	FileName    string `json:"file_name,omitempty" rule:"format=line,max=4096" doc:"What messages call the file."`
	NewSpaceKey string `json:"new_space_key,omitempty" rule:"format=space_key" doc:"With no space_key, a key to use in place of the file's."`
	DryRun      bool   `json:"dry_run,omitempty" doc:"Say what would change, and change nothing."`
	Prune       bool   `json:"prune,omitempty" doc:"Remove what the space has and the file does not."`
}

// ChangeAction is what applying a file does to one thing.
type ChangeAction string

// The actions.
const (
	ChangeCreate ChangeAction = "create"
	ChangeUpdate ChangeAction = "update"
	ChangeRemove ChangeAction = "remove"
)

// Values lists the actions.
func (ChangeAction) Values() []ChangeAction {
	return []ChangeAction{ChangeCreate, ChangeUpdate, ChangeRemove}
}

// Change is one thing that a file changes.
type Change struct {
	Action ChangeAction `json:"action" col:"ACTION"`
	What   string       `json:"what" col:"WHAT" doc:"Such as: pool builders."`
	Note   *string      `json:"note" col:"NOTE" doc:"What the difference does not show, such as a new version's number."`
	Diff   string       `json:"diff" doc:"Its lines of the file, each after +, - or a space."`
}

// Leftover is something that the space still has and the file does not.
type Leftover struct {
	What   string  `json:"what" col:"WHAT"`
	Reason *string `json:"reason" col:"REASON" doc:"Why pruning could not remove it."`
}

// FileFinding is what lint says of a workflow in a file.
type FileFinding struct {
	Line    int    `json:"line" col:"LINE"`
	Code    string `json:"code" col:"CODE"`
	Message string `json:"message" col:"FINDING"`
}

// Applied says what a file changed or, in a dry run, would change.
type Applied struct {
	SpaceKey string        `json:"space_key"`
	DryRun   bool          `json:"dry_run"`
	Changes  []Change      `json:"changes"`
	Kept     []Leftover    `json:"kept"`
	Findings []FileFinding `json:"findings"`
}

// Exported is a space's configuration as a file.
type Exported struct {
	YAML string `json:"yaml"`
}

// The operations on a whole space's configuration.
var (
	SpacesApply = declare[SpaceApply, Applied](Decl{
		Name: "spaces_apply", Summary: "Configure a whole space from a YAML file, all of it or none.",
		Effect: Unlocked, Access: ownerAdmins, Routes: inBoth(post, "/apply"),
	})
	SpacesExport = declare[InSpace, Exported](Decl{
		Name: "spaces_export", Summary: "Give a space's configuration as a YAML file, without any secret.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/export"),
	})
)
