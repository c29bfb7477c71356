package op

import (
	"strings"
	"time"
)

// The limits on what is saved and shown of a task's branch.
const (
	// MaxPackBytes is the most that one lease can add to a branch, compressed.
	MaxPackBytes  = 100 << 20
	MaxPatchBytes = 1 << 20
	MaxDiffFiles  = 1000
	MaxCommits    = 250
)

// The timeline's entries about a task's branch.
const (
	WorkSaved    EntryKind = "work_saved"
	WorkRescued  EntryKind = "work_rescued"
	WorkNotSaved EntryKind = "work_not_saved"
	BranchMerged EntryKind = "branch_merged"
)

// The codes of refusals that concern a repository.
const (
	CodeNoRepository     = "no_repository"
	CodeRepositoryFailed = "repository_failed"
	CodeWorkNotSaved     = "work_not_saved"
	CodeBranchMoved      = "branch_moved"
	CodeMergeConflict    = "merge_conflict"
	CodeNothingToMerge   = "nothing_to_merge"
)

// Repository is the git repository in which a workflow's tasks are worked.
type Repository struct {
	WorkflowID   int64     `json:"workflow_id" col:"WORKFLOW"`
	URL          string    `json:"url" col:"URL"`
	BaseBranch   string    `json:"base_branch" col:"BASE"`
	BranchPrefix string    `json:"branch_prefix"`
	Credential   *string   `json:"credential" col:"CREDENTIAL"`
	Username     string    `json:"username"`
	KnownHosts   *string   `json:"known_hosts"`
	MergeCheck   *string   `json:"merge_check"`
	UpdatedAt    time.Time `json:"updated_at"`
}

// RepositoryRef names a repository by its workflow.
type RepositoryRef struct {
	InSpace
	WorkflowID Ref `json:"workflow_id" rule:"required" doc:"The workflow's id or key."`
}

// What a repository's settings are when they are left out.
const (
	DefaultBaseBranch   = "main"
	DefaultBranchPrefix = "cadence/"
	DefaultGitUsername  = "x-access-token"
)

// RepositorySettings are all that a workflow says about its repository.
type RepositorySettings struct {
	URL          string `json:"url" rule:"required,format=line,max=2000" doc:"An https or ssh address. An instance admin can also give an http one, or an absolute path on the server."`
	BaseBranch   string `json:"base_branch,omitempty" rule:"format=line,max=200" doc:"The branch that tasks start from and are merged into. Default main."`
	BranchPrefix string `json:"branch_prefix,omitempty" rule:"format=line,max=100" doc:"What goes before a task's key to name its branch. Default cadence/."`
	Credential   string `json:"credential,omitempty" rule:"format=line,max=200" doc:"The name of the credential that holds a token for https, or a private key for ssh."`
	Username     string `json:"username,omitempty" rule:"format=line,max=200" doc:"The user name to send with the token. Default x-access-token."`
	KnownHosts   string `json:"known_hosts,omitempty" rule:"max=65536" doc:"For ssh, the host's keys as ssh-keyscan prints them."`
	MergeCheck   string `json:"merge_check,omitempty" rule:"format=line,max=200" doc:"The code of the check that approves a merge. Default: any people_only check."`
}

// RepositorySet gives a workflow its repository, in place of any other.
type RepositorySet struct {
	RepositoryRef
	RepositorySettings
}

// Branch is a task's branch, as Cadence last saw it.
type Branch struct {
	Name         string  `json:"name"`
	Base         string  `json:"base"`
	Commit       *string `json:"commit" doc:"Its newest commit. Null until it has work."`
	MergedCommit *string `json:"merged_commit" doc:"The base branch's commit once Cadence had merged it."`
}

func (b Branch) String() string { return b.Name }

// Commit is one commit of a task's branch.
type Commit struct {
	ID      string    `json:"id" col:"COMMIT"`
	Author  string    `json:"author" col:"AUTHOR"`
	At      time.Time `json:"at" col:"AT"`
	Subject string    `json:"subject" col:"SUBJECT"`
}

// RescueRefs is where a repository keeps rescued work. Those refs are no branches, so they start no
// CI and no clone fetches them.
const RescueRefs = "refs/cadence/rescue/"

// Rescue is work that was kept off the task's branch.
type Rescue struct {
	Ref     string `json:"ref" col:"REF" doc:"Where it is in the repository."`
	Commit  string `json:"commit" col:"COMMIT"`
	LeaseID int64  `json:"lease_id" col:"LEASE"`
}

// BranchHistory is a task's branch as the repository has it now.
type BranchHistory struct {
	Branch
	Commits   []Commit `json:"commits" doc:"Those that the task added, newest first."`
	Truncated bool     `json:"truncated" doc:"There are more than 250."`
	Conflicts []string `json:"conflicts" doc:"The files in which it conflicts with the base branch."`
	Rescues   []Rescue `json:"rescues" doc:"The newest 20."`
}

// DiffQuery asks what a task's branch changes.
type DiffQuery struct {
	TaskRef
	Path string `json:"path,omitempty" rule:"max=4096" doc:"Only this file or directory."`
}

// ChangedFile is one file of a diff.
type ChangedFile struct {
	Path    string `json:"path" col:"FILE"`
	Added   int64  `json:"added" col:"ADDED"`
	Removed int64  `json:"removed" col:"REMOVED"`
	Binary  bool   `json:"binary"`
}

// Diff is what a task's branch changes.
type Diff struct {
	Commit    *string       `json:"commit" doc:"The commit shown. Give it to check_results_set to approve just this."`
	Files     []ChangedFile `json:"files"`
	Patch     string        `json:"patch" doc:"A unified diff."`
	Truncated bool          `json:"truncated" doc:"There are more than 1000 files, or 1 MiB of patch. Ask for one path."`
}

// CheckoutRequest asks for the branch of the lease's task.
type CheckoutRequest struct {
	LeaseRef
	WaitSeconds int32 `json:"wait_seconds,omitempty" rule:"min=0,max=60" doc:"How long to wait for earlier leases to save their work."`
}

// Checkout says what a lease's working directory starts from.
type Checkout struct {
	WaitingFor []int64  `json:"waiting_for" doc:"Leases that have yet to save. While there are any the rest is empty: ask again."`
	Branch     string   `json:"branch"`
	Commit     string   `json:"commit"`
	Base       string   `json:"base"`
	BaseCommit string   `json:"base_commit"`
	Conflicts  []string `json:"conflicts" doc:"The files in which the branch conflicts with the base."`
	Rescues    []Rescue `json:"rescues"`
}

// The routes that carry a checkout's objects. They are no operations: their bodies are git packs,
// and they take the token that opened the checkout even after its lease has moved on.
const (
	// PackPath gives the checkout's history to a GET, and keeps the work so far from a PUT.
	PackPath = "/git/pack"
	// SavePath takes a POST of a Save.
	SavePath = "/git/save"
)

// Save closes a checkout.
type Save struct {
	// Commit is the work. Empty means that there is none or, with a Fault, that it could not be sent.
	Commit string `json:"commit"`
	// Fault says why the work is not fit for the branch.
	Fault string `json:"fault"`
}

// Saved says where a checkout's work went.
type Saved struct {
	// Ref is empty if the work changed nothing.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

// Merged says that an approved commit is on the base branch.
type Merged struct {
	Base       string `json:"base" col:"BASE"`
	Commit     string `json:"commit" col:"APPROVED" doc:"The commit that was approved."`
	BaseCommit string `json:"base_commit" col:"BASE COMMIT" doc:"The base branch's commit, which is or contains it."`
}

const repositoryPath = spacePath + "/repositories/:workflow_id"

// The operations on repositories and on tasks' branches.
var (
	RepositoriesSet = declare[RepositorySet, Repository](Decl{
		Name: "repositories_set", Summary: "Give a workflow a git repository, in which each of its tasks gets a branch.",
		Access: admins, Routes: post(repositoryPath),
	})
	RepositoriesGet = declare[RepositoryRef, Repository](Decl{
		Name: "repositories_get", Summary: "Show a workflow's repository.",
		Effect: Reads, Access: readers, Routes: get(repositoryPath),
	})
	RepositoriesDelete = declare[RepositoryRef, Deleted](Decl{
		Name: "repositories_delete", Summary: "Stop using a workflow's repository. Its branches stay where they are.",
		Access: admins, Routes: remove(repositoryPath),
	})
	TasksBranch = declare[TaskRef, BranchHistory](Decl{
		Name: "tasks_branch", Summary: "Show a task's branch with its commits, conflicts and rescued work.",
		Effect: Reads, Waits: true, Access: readersAndWorkers, Routes: get(taskPath + "/branch"),
	})
	TasksDiff = declare[DiffQuery, Diff](Decl{
		Name: "tasks_diff", Summary: "Show what a task's branch changes.",
		Effect: Reads, Waits: true, Access: readersAndWorkers, Routes: get(taskPath + "/diff"),
	})
	LeaseCheckout = declare[CheckoutRequest, Checkout](Decl{
		Name: "lease_checkout", Summary: "Open a checkout of the task's branch, once earlier leases have saved their work.",
		Effect: Unlocked, Access: ownLease, Routes: post("/leases/:id/checkout"),
	})
	LeaseMerge = declare[LeaseRef, Merged](Decl{
		Name: "lease_merge", Summary: "Merge the commit for which the pool's required check passed into the base branch.",
		Effect: Unlocked, Access: ownLease, Routes: post("/leases/:id/merge"),
	})
)

// IsCommitID reports whether the text is a commit's full id.
func IsCommitID(text string) bool {
	return len(text) == 40 && strings.Trim(text, "0123456789abcdef") == ""
}
