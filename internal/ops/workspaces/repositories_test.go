package workspaces_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestARepositorysSettingsAreChecked(t *testing.T) {
	b := newBoard(t)
	const https, ssh = "https://example.com/app.git", "git@example.com:app.git"
	b.Admin.Do(op.CredentialsCreate, op.CredentialCreate{Name: "own", Value: "made-up-token"})
	b.Admin.In("").Do(op.CredentialsCreate, op.CredentialCreate{Name: "shared", Value: "made-up-token"})
	admin := b.User(op.RoleAdmin)
	for settings, field := range map[op.RepositorySettings]string{
		{URL: "ext::true"}:                      "url",
		{URL: https, BaseBranch: "--all"}:       "base_branch",
		{URL: https, BaseBranch: "cadence/A-1"}: "base_branch",
		{URL: https, BranchPrefix: "a b/"}:      "branch_prefix",
		{URL: https, Credential: "missing"}:     "credential",
		{URL: https, Credential: "shared"}:      "credential",
		{URL: https, Username: "a:b"}:           "username",
		{URL: ssh}:                              "credential",
		{URL: ssh, Credential: "own"}:           "known_hosts",
	} {
		refusal := admin.Refused(op.RepositoriesSet, op.RepositorySet{RepositoryRef: dev, RepositorySettings: settings}, op.CodeInvalid)
		assert.Equal(t, []string{field}, refusal.Fields, settings)
	}
	for _, url := range []string{b.repository.Dir, "http://example.com/app.git"} {
		admin.Refused(op.RepositoriesSet, op.RepositorySet{RepositoryRef: dev, URL: url}, op.CodeForbidden)
	}
	assert.Equal(t, b.repository.Dir, admin.Do(op.RepositoriesGet, dev).URL)
}

func TestAMissingBaseOrRepositorySaysWhatToDo(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	b.use(op.RepositorySettings{URL: b.repository.Dir, BaseBranch: "trunk"})
	worker := b.Start(b.crew.ID)
	assert.Contains(t, worker.Refused(op.LeaseCheckout, op.CheckoutRequest{}, op.CodeRepositoryFailed).Message, "no branch trunk")

	b.Admin.Do(op.RepositoriesDelete, dev)
	b.Admin.Refused(op.RepositoriesGet, dev, op.CodeNotFound)
	b.Admin.Refused(op.TasksBranch, testkit.TaskRef(task), op.CodeNoRepository)
	assert.Nil(t, b.Task(task).Branch)
}
