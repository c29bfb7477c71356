package accounts_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

var nothing struct{}

func idOf(a testkit.Actor) op.Ref { return op.ID(a.Do(op.UsersMe, nothing).ID) }

func TestSpaceSettings(t *testing.T) {
	k := testkit.New(t)
	space := k.Admin.Do(op.SpacesCreate, op.SpaceCreate{Key: "WEB", Name: "Web", MaxVCPUs: new(1.5), DefaultMaxLifetimeSeconds: new(int32(60))})
	assert.EqualValues(t, 50, space.MaxUnattendedDispatches)
	assert.Equal(t, new(1.5), space.MaxVCPUs)
	web := k.Admin.In("web")
	assert.Equal(t, space, web.Do(op.SpacesGet, op.InSpace{}))
	k.Admin.Refused(op.SpacesCreate, op.SpaceCreate{Key: "WEB", Name: "Again"}, "already_exists")

	web.Do(op.SpacesUpdate, op.SpaceUpdate{Name: new("Site"), MaxVCPUs: op.Nullable[float64]{Given: true}, MaxUnattendedDispatches: new(int32(7))})
	space.Name, space.MaxVCPUs, space.MaxUnattendedDispatches = "Site", nil, 7
	assert.Equal(t, space, web.Do(op.SpacesGet, op.InSpace{}), "null unsets a field, and one that is left out stays")
}

func TestRaisingTheCeilingAdmitsWhatWaits(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build")
	k.Assign("build", k.Pool("builders", testkit.InContainers).ID)
	k.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(0.5)})
	task := k.NewTask("dev")
	require.Equal(t, op.LeasePending, k.Leases(task)[0].State)

	k.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(1.0)})
	assert.Equal(t, op.LeaseDispatched, k.Leases(task)[0].State)
}

func TestUnarchivingASpaceCatchesUp(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "build")
	k.Assign("build", k.Pool("builders", testkit.InContainers).ID)
	k.Workflow("docs", "draft", "done")
	k.Sentinel("draft", op.NoneRequired, "done")
	archived := k.Admin.Do(op.SpacesArchive, op.InSpace{})
	assert.Equal(t, archived, k.Admin.Do(op.SpacesArchive, op.InSpace{}), "archiving again keeps the time")
	built, drafted := k.NewTask("dev"), k.NewTask("docs")
	require.Equal(t, op.LeasePending, k.Leases(built)[0].State)
	require.Equal(t, "draft", drafted.Stage.Key)

	assert.Nil(t, k.Admin.Do(op.SpacesUnarchive, op.InSpace{}).ArchivedAt)
	assert.Equal(t, op.LeaseDispatched, k.Leases(built)[0].State)
	assert.Equal(t, "done", k.Task(drafted).Stage.Key)
}

func TestMembershipDecidesWhichSpacesAUserSees(t *testing.T) {
	k := testkit.New(t)
	k.NewSpace("WEB")
	roles := func(a testkit.Actor) map[string]op.Role {
		found := map[string]op.Role{}
		for _, space := range a.Do(op.SpacesList, op.Page{}).Items {
			found[space.Key] = space.Role
		}
		return found
	}
	user := k.User(op.RoleRead)
	assert.Equal(t, map[string]op.Role{"OPS": op.RoleAdmin, "WEB": op.RoleAdmin}, roles(k.Admin))
	assert.Equal(t, map[string]op.Role{"OPS": op.RoleRead}, roles(user))

	byEmail := op.MemberRef{UserID: op.Ref(user.Do(op.UsersMe, nothing).Email)}
	member := k.Admin.Do(op.MembersSet, op.MemberSet{MemberRef: byEmail, Role: op.RoleWrite})
	assert.Equal(t, []op.Member{member}, user.Do(op.MembersList, op.SpacePage{}).Items)
	assert.Equal(t, op.RoleWrite, user.Do(op.SpacesGet, op.InSpace{}).Role)

	k.Admin.Do(op.MembersDelete, byEmail)
	assert.Empty(t, roles(user))
	user.Refused(op.SpacesGet, op.InSpace{}, op.CodeNotFound)
	k.Admin.Refused(op.MembersDelete, byEmail, op.CodeNotFound)
}

func TestEmailsAreUniqueWhateverTheirCase(t *testing.T) {
	k := testkit.New(t)
	ada := k.Admin.Do(op.UsersCreate, op.UserCreate{Email: "Ada@example.com", Name: "Ada"})
	ref := op.UserRef{ID: "ADA@example.com"}
	assert.Equal(t, ada, k.Admin.Do(op.UsersGet, ref))
	k.Admin.Refused(op.UsersCreate, op.UserCreate{Email: "ada@example.com", Name: "Twin"}, "already_exists")
	k.Admin.Refused(op.UsersUpdate, op.UserUpdate{UserRef: ref, Email: new("Admin@example.com")}, "already_exists")

	ada = k.Admin.Do(op.UsersUpdate, op.UserUpdate{UserRef: ref, Name: new("Ada L")})
	first := k.Admin.Do(op.UsersList, op.Page{Limit: 1})
	assert.Equal(t, []op.User{ada}, k.Admin.Do(op.UsersList, op.Page{Cursor: *first.NextCursor}).Items)
}

func TestADeactivatedUserKeepsTheirRolesButNotTheirTokens(t *testing.T) {
	k := testkit.New(t)
	user := k.User(op.RoleRead)
	ref := op.UserRef{ID: idOf(user)}
	k.Admin.Do(op.UsersDeactivate, ref)
	user.Refused(op.UsersMe, nothing, op.CodeUnauthorized)
	k.Admin.Do(op.UsersReactivate, ref)
	user.Refused(op.UsersMe, nothing, op.CodeUnauthorized)
	fresh := k.Admin.Do(op.APITokensCreate, op.APITokenCreate{Name: "new", UserID: ref.ID})
	assert.Equal(t, op.RoleRead, k.As(fresh.Token).Do(op.SpacesGet, op.InSpace{}).Role)
}

func TestTheLastInstanceAdminStays(t *testing.T) {
	k := testkit.New(t)
	me := op.UserRef{ID: idOf(k.Admin)}
	other := op.UserRef{ID: op.ID(k.Admin.Do(op.UsersCreate, op.UserCreate{Email: "ada@example.com", Name: "Ada", InstanceAdmin: true}).ID)}
	k.Admin.Do(op.UsersDeactivate, other)
	k.Admin.Refused(op.UsersDeactivate, me, "last_instance_admin")
	k.Admin.Refused(op.UsersUpdate, op.UserUpdate{UserRef: me, InstanceAdmin: new(false)}, "last_instance_admin")
	k.Admin.Do(op.UsersUpdate, op.UserUpdate{UserRef: me, Name: new("Renamed")})

	k.Admin.Do(op.UsersReactivate, other)
	assert.False(t, k.Admin.Do(op.UsersUpdate, op.UserUpdate{UserRef: me, InstanceAdmin: new(false)}).InstanceAdmin)
}

func TestAdminsWhoAllStepDownAtOnceLeaveOne(t *testing.T) {
	k := testkit.New(t)
	admins := map[op.Ref]testkit.Actor{idOf(k.Admin): k.Admin}
	for range 7 {
		user := k.User("")
		admins[idOf(user)] = user
		k.Admin.Do(op.UsersUpdate, op.UserUpdate{ID: idOf(user), InstanceAdmin: new(true)})
	}
	var racers sync.WaitGroup
	for id, admin := range admins {
		racers.Go(func() {
			_, err := admin.Try(op.UsersDeactivate, op.UserRef{ID: id})
			assert.True(t, err == nil || op.HasCode(err, "last_instance_admin"), "%v", err)
		})
	}
	racers.Wait()
	assert.Equal(t, 1, k.Scalar[int](`SELECT count(*) FROM users WHERE instance_admin AND deactivated_at IS NULL`))
}

func TestAUsersTokens(t *testing.T) {
	k := testkit.New(t)
	user, spaceAdmin := k.User(""), k.User(op.RoleAdmin)
	theirs := op.TokenOwner{UserID: idOf(user)}
	made := user.Do(op.APITokensCreate, op.APITokenCreate{Name: "laptop", TokenOwner: theirs})
	assert.Equal(t, theirs.UserID, idOf(k.As(made.Token)))
	assert.False(t, k.Scalar[bool](`SELECT bool_or(strpos(t::text || encode(token_hash, 'escape'), $1) > 0) FROM api_tokens t`, made.Token))
	listed := user.Do(op.APITokensList, op.APITokenFilter{}).Items
	require.Len(t, listed, 2)
	assert.Equal(t, made.APIToken, listed[1])
	assert.Equal(t, listed, k.Admin.Do(op.APITokensList, op.APITokenFilter{TokenOwner: theirs}).Items)

	spaceAdmin.Refused(op.APITokensCreate, op.APITokenCreate{Name: "theirs", TokenOwner: theirs}, op.CodeForbidden)
	spaceAdmin.Refused(op.APITokensList, op.APITokenFilter{TokenOwner: theirs}, op.CodeForbidden)
	spaceAdmin.Refused(op.APITokensDelete, op.APITokenRef{ID: made.ID}, op.CodeNotFound)

	user.Do(op.APITokensDelete, op.APITokenRef{ID: made.ID})
	k.As(made.Token).Refused(op.UsersMe, nothing, op.CodeUnauthorized)
	k.Admin.Do(op.APITokensDelete, op.APITokenRef{ID: listed[0].ID})
	user.Refused(op.UsersMe, nothing, op.CodeUnauthorized)
}

func TestAPoolsTokens(t *testing.T) {
	k := testkit.New(t)
	k.Pool("builders")
	k.Pool("reviewers")
	admin, owner := k.User(op.RoleAdmin), op.TokenOwner{SpaceKey: testkit.SpaceKey, PoolID: "builders"}
	create := op.APITokenCreate{Name: "ci", TokenOwner: owner}
	made := admin.Do(op.APITokensCreate, create)
	assert.Equal(t, []op.APIToken{made.APIToken}, admin.Do(op.APITokensList, op.APITokenFilter{TokenOwner: owner}).Items)
	acquire := op.Acquire{ID: "builders"}
	k.As(made.Token).Do(op.PoolsAcquire, acquire)
	k.As(made.Token).Refused(op.PoolsAcquire, op.Acquire{ID: "reviewers"}, op.CodeForbidden)

	for code, user := range map[string]testkit.Actor{op.CodeForbidden: k.User(op.RoleWrite), op.CodeNotFound: k.User("")} {
		user.Refused(op.APITokensCreate, create, code)
		user.Refused(op.APITokensList, op.APITokenFilter{TokenOwner: owner}, code)
		user.Refused(op.APITokensDelete, op.APITokenRef{ID: made.ID}, code)
	}
	for _, unclear := range []op.TokenOwner{{PoolID: "builders"}, {SpaceKey: testkit.SpaceKey, PoolID: "builders", UserID: idOf(admin)}} {
		admin.Refused(op.APITokensCreate, op.APITokenCreate{Name: "ci", TokenOwner: unclear}, op.CodeInvalid)
	}

	admin.Do(op.APITokensDelete, op.APITokenRef{ID: made.ID})
	k.As(made.Token).Refused(op.PoolsAcquire, acquire, op.CodeUnauthorized)
}
