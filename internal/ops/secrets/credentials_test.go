package secrets_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestACredentialsLife(t *testing.T) {
	k := newKit(t)
	credential := k.Credential("deploy", "first\nvalue\n")
	runners := runnerWith(k, "deploy")
	assert.Equal(t, "first\nvalue\n", runners.env()["KEY"])
	k.Admin.Refused(op.CredentialsCreate, op.CredentialCreate{Name: "deploy", Value: "x"}, "name_taken")
	k.Admin.Refused(op.CredentialsCreate, op.CredentialCreate{Name: "12", Value: "x"}, op.CodeInvalid)

	running := runners.start()
	k.Admin.Do(op.CredentialsUpdate, op.CredentialUpdate{ID: "deploy", Value: new("second")})
	assert.Equal(t, "first\nvalue\n", running.Payload().Env["KEY"], "claiming again gives the same payload")
	running.Succeed()
	assert.Equal(t, "second", runners.env()["KEY"])

	revoked := k.Admin.In("").Do(op.CredentialsRevoke, owned(credential.ID))
	assert.False(t, revoked.Live)
	assert.Equal(t, revoked, k.Admin.Do(op.CredentialsRevoke, owned(credential.ID)))
	k.Admin.Refused(op.CredentialsUpdate, op.CredentialUpdate{Owned: owned(credential.ID), Value: new("x")}, "revoked")
	runners.stoppedBy(`there is no live credential "deploy"`)

	again := k.Credential("deploy", "third")
	assert.Equal(t, again.ID, k.Admin.Do(op.CredentialsGet, op.Owned{ID: "deploy"}).ID)
	assert.Equal(t, "third", runners.env()["KEY"])
}

func TestTheSpacesCredentialWins(t *testing.T) {
	k := newKit(t)
	k.Admin.In("").Do(op.CredentialsCreate, op.CredentialCreate{Name: "deploy", Value: "instance", SharingChange: reachesExternal})
	runners := runnerWith(k, "deploy")
	assert.Equal(t, "instance", runners.env()["KEY"])
	own := k.Credential("deploy", "space")
	assert.Equal(t, "space", runners.env()["KEY"])
	k.Admin.Do(op.CredentialsRevoke, owned(own.ID))
	assert.Equal(t, "instance", runners.env()["KEY"])
}

func TestAnInstancesCredentialReachesOnlyWhereItIsLet(t *testing.T) {
	k := newKit(t)
	other := k.NewSpace("WEB")
	shared := k.Admin.In("").Do(op.CredentialsCreate, op.CredentialCreate{Name: "deploy", Value: "instance"})
	share := func(change op.SharingChange) op.Credential {
		return k.Admin.In("").Do(op.CredentialsUpdate, op.CredentialUpdate{Owned: owned(shared.ID), SharingChange: change})
	}
	runners := runnerWith(k, "deploy")
	runners.stoppedBy("does not reach external pools")
	share(reachesExternal)
	assert.Equal(t, "instance", runners.env()["KEY"])

	assert.Equal(t, []string{"OPS", "WEB"}, share(op.SharingChange{Spaces: &[]string{"WEB", "OPS"}}).Spaces)
	listed := k.User(op.RoleRead).Do(op.CredentialsList, op.OwnerPage{}).Items
	require.Len(t, listed, 1)
	assert.Equal(t, op.Sharing{Spaces: []string{"OPS"}, AllowExternal: true}, listed[0].Sharing, "no space learns of another")

	share(op.SharingChange{Spaces: &[]string{"WEB"}})
	runners.stoppedBy("no live credential")
	assert.Empty(t, k.Admin.Do(op.CredentialsList, op.OwnerPage{}).Items)
	assert.Len(t, other.Do(op.CredentialsList, op.OwnerPage{}).Items, 1)

	limited := op.CredentialCreate{Name: "x", Value: "x", Spaces: &[]string{"NONE"}}
	k.Admin.In("").Refused(op.CredentialsCreate, limited, op.CodeInvalid)
	k.Admin.Refused(op.CredentialsCreate, limited, op.CodeInvalid)
}

func TestACredentialRevokedBeforeTheClaimIsNotGiven(t *testing.T) {
	k := newKit(t)
	credential := k.Credential("deploy", "value")
	task, worker := runnerWith(k, "deploy").ask()
	k.Admin.Do(op.CredentialsRevoke, owned(credential.ID))
	worker.Refused(op.LeaseClaim, op.LeaseRef{}, op.CodeLeaseEnded)
	assert.Len(t, k.Entries(task, op.SpinUpFailed), 1)
}

func TestWhoMayManageSecrets(t *testing.T) {
	k := newKit(t)
	admin, writer := k.User(op.RoleAdmin), k.User(op.RoleWrite)
	create := op.CredentialCreate{Name: "deploy", Value: "value"}
	own := admin.Do(op.CredentialsCreate, create)
	ofInstance, ofOther := k.Admin.In("").Do(op.CredentialsCreate, create), k.NewSpace("WEB").Do(op.CredentialsCreate, create)
	token := instanceToken(k, "instance-token")

	writer.Refused(op.CredentialsRevoke, owned(own.ID), op.CodeForbidden)
	writer.Refused(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: "openai"}, op.CodeForbidden)
	admin.In("").Refused(op.CredentialsCreate, create, op.CodeForbidden)
	admin.Refused(op.CredentialsRevoke, owned(ofInstance.ID), op.CodeForbidden)
	admin.Refused(op.CredentialsRevoke, owned(ofOther.ID), op.CodeNotFound)
	admin.Refused(op.LLMTokensRevoke, owned(token.ID), op.CodeForbidden)
	admin.Refused(op.LLMProvidersDelete, op.Owned{ID: testkit.Vendor}, op.CodeNotFound)
	runnerWith(k, "deploy").start().Refused(op.CredentialsList, op.OwnerPage{}, op.CodeForbidden)
}
