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
	testkit.Refused(k.Admin, op.CredentialsCreate, op.CredentialCreate{Name: "deploy", Value: "x"}, "name_taken")
	testkit.Refused(k.Admin, op.CredentialsCreate, op.CredentialCreate{Name: "12", Value: "x"}, op.CodeInvalid)

	running := runners.start()
	testkit.Do(k.Admin, op.CredentialsUpdate, op.CredentialUpdate{Owned: op.Owned{ID: "deploy"}, Value: new("second")})
	assert.Equal(t, "first\nvalue\n", running.Payload().Env["KEY"], "claiming again gives the same payload")
	running.Succeed()
	assert.Equal(t, "second", runners.env()["KEY"])

	revoked := testkit.Do(k.Admin.In(""), op.CredentialsRevoke, owned(credential.ID))
	assert.False(t, revoked.Live)
	assert.Equal(t, revoked, testkit.Do(k.Admin, op.CredentialsRevoke, owned(credential.ID)))
	testkit.Refused(k.Admin, op.CredentialsUpdate, op.CredentialUpdate{Owned: owned(credential.ID), Value: new("x")}, "revoked")
	runners.stoppedBy(`there is no live credential "deploy"`)

	again := k.Credential("deploy", "third")
	assert.Equal(t, again.ID, testkit.Do(k.Admin, op.CredentialsGet, op.Owned{ID: "deploy"}).ID)
	assert.Equal(t, "third", runners.env()["KEY"])
}

func TestTheSpacesCredentialWins(t *testing.T) {
	k := newKit(t)
	testkit.Do(k.Admin.In(""), op.CredentialsCreate, op.CredentialCreate{Name: "deploy", Value: "instance", SharingChange: reachesExternal})
	runners := runnerWith(k, "deploy")
	assert.Equal(t, "instance", runners.env()["KEY"])
	own := k.Credential("deploy", "space")
	assert.Equal(t, "space", runners.env()["KEY"])
	testkit.Do(k.Admin, op.CredentialsRevoke, owned(own.ID))
	assert.Equal(t, "instance", runners.env()["KEY"])
}

func TestAnInstancesCredentialReachesOnlyWhereItIsLet(t *testing.T) {
	k := newKit(t)
	other := k.NewSpace("WEB")
	shared := testkit.Do(k.Admin.In(""), op.CredentialsCreate, op.CredentialCreate{Name: "deploy", Value: "instance"})
	share := func(change op.SharingChange) op.Credential {
		return testkit.Do(k.Admin.In(""), op.CredentialsUpdate, op.CredentialUpdate{Owned: owned(shared.ID), SharingChange: change})
	}
	runners := runnerWith(k, "deploy")
	runners.stoppedBy("does not reach external pools")
	share(reachesExternal)
	assert.Equal(t, "instance", runners.env()["KEY"])

	assert.Equal(t, []string{"OPS", "WEB"}, share(op.SharingChange{Spaces: &[]string{"WEB", "OPS"}}).Spaces)
	listed := testkit.Do(k.User(op.RoleRead), op.CredentialsList, op.OwnerPage{}).Items
	require.Len(t, listed, 1)
	assert.Equal(t, op.Sharing{Spaces: []string{"OPS"}, AllowExternal: true}, listed[0].Sharing, "no space learns of another")

	share(op.SharingChange{Spaces: &[]string{"WEB"}})
	runners.stoppedBy("no live credential")
	assert.Empty(t, testkit.Do(k.Admin, op.CredentialsList, op.OwnerPage{}).Items)
	assert.Len(t, testkit.Do(other, op.CredentialsList, op.OwnerPage{}).Items, 1)

	limited := op.CredentialCreate{Name: "x", Value: "x", SharingChange: op.SharingChange{Spaces: &[]string{"NONE"}}}
	testkit.Refused(k.Admin.In(""), op.CredentialsCreate, limited, op.CodeInvalid)
	testkit.Refused(k.Admin, op.CredentialsCreate, limited, op.CodeInvalid)
}

func TestACredentialRevokedBeforeTheClaimIsNotGiven(t *testing.T) {
	k := newKit(t)
	credential := k.Credential("deploy", "value")
	task, worker := runnerWith(k, "deploy").ask()
	testkit.Do(k.Admin, op.CredentialsRevoke, owned(credential.ID))
	testkit.Refused(worker.Actor, op.LeaseClaim, op.LeaseRef{}, op.CodeLeaseEnded)
	assert.Len(t, k.Entries(task, op.SpinUpFailed), 1)
}

func TestWhoMayManageSecrets(t *testing.T) {
	k := newKit(t)
	admin, writer := k.User(op.RoleAdmin), k.User(op.RoleWrite)
	create := op.CredentialCreate{Name: "deploy", Value: "value"}
	own := testkit.Do(admin, op.CredentialsCreate, create)
	ofInstance, ofOther := testkit.Do(k.Admin.In(""), op.CredentialsCreate, create), testkit.Do(k.NewSpace("WEB"), op.CredentialsCreate, create)
	token := instanceToken(k, "instance-token")

	testkit.Refused(writer, op.CredentialsRevoke, owned(own.ID), op.CodeForbidden)
	testkit.Refused(writer, op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: "openai"}, op.CodeForbidden)
	testkit.Refused(admin.In(""), op.CredentialsCreate, create, op.CodeForbidden)
	testkit.Refused(admin, op.CredentialsRevoke, owned(ofInstance.ID), op.CodeForbidden)
	testkit.Refused(admin, op.CredentialsRevoke, owned(ofOther.ID), op.CodeNotFound)
	testkit.Refused(admin, op.LLMTokensRevoke, owned(token.ID), op.CodeForbidden)
	testkit.Refused(admin, op.LLMProvidersDelete, op.Owned{ID: testkit.Vendor}, op.CodeNotFound)
	testkit.Refused(runnerWith(k, "deploy").start().Actor, op.CredentialsList, op.OwnerPage{}, op.CodeForbidden)
}
