package accounts_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	. "cadence/internal/testkit"
)

var nothing struct{}

func idOf(a Actor) op.Ref { return op.ID(Do(a, op.UsersMe, nothing).ID) }

func TestSpaceSettings(t *testing.T) {
	k := New(t)
	space := Do(k.Admin, op.SpacesCreate, op.SpaceCreate{Key: "WEB", Name: "Web", MaxVCPUs: new(1.5), DefaultMaxLifetimeSeconds: new(int32(60))})
	assert.EqualValues(t, 50, space.MaxUnattendedDispatches)
	assert.Equal(t, new(1.5), space.MaxVCPUs)
	web := k.Admin.In("web")
	assert.Equal(t, space, Do(web, op.SpacesGet, op.InSpace{}))
	Refused(k.Admin, op.SpacesCreate, op.SpaceCreate{Key: "WEB", Name: "Again"}, "already_exists")

	Do(web, op.SpacesUpdate, op.SpaceUpdate{Name: new("Site"), MaxVCPUs: op.Nullable[float64]{Given: true}, MaxUnattendedDispatches: new(int32(7))})
	space.Name, space.MaxVCPUs, space.MaxUnattendedDispatches = "Site", nil, 7
	assert.Equal(t, space, Do(web, op.SpacesGet, op.InSpace{}), "null unsets a field, and one that is left out stays")
}

func TestRaisingTheCeilingAdmitsWhatWaits(t *testing.T) {
	k := New(t)
	k.Workflow("dev", "build")
	k.Assign("build", k.Pool("builders", InContainers).ID)
	Do(k.Admin, op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(0.5)})
	task := k.NewTask("dev")
	require.Equal(t, op.LeasePending, k.Leases(task)[0].State)

	Do(k.Admin, op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(1.0)})
	assert.Equal(t, op.LeaseDispatched, k.Leases(task)[0].State)
}

func TestUnarchivingASpaceCatchesUp(t *testing.T) {
	k := New(t)
	k.Workflow("dev", "build")
	k.Assign("build", k.Pool("builders", InContainers).ID)
	k.Workflow("docs", "draft", "done")
	k.Sentinel("draft", op.NoneRequired, "done")
	archived := Do(k.Admin, op.SpacesArchive, op.InSpace{})
	assert.Equal(t, archived, Do(k.Admin, op.SpacesArchive, op.InSpace{}), "archiving again keeps the time")
	built, drafted := k.NewTask("dev"), k.NewTask("docs")
	require.Equal(t, op.LeasePending, k.Leases(built)[0].State)
	require.Equal(t, "draft", drafted.Stage.Key)

	assert.Nil(t, Do(k.Admin, op.SpacesUnarchive, op.InSpace{}).ArchivedAt)
	assert.Equal(t, op.LeaseDispatched, k.Leases(built)[0].State)
	assert.Equal(t, "done", k.Task(drafted).Stage.Key)
}

func TestMembershipDecidesWhichSpacesAUserSees(t *testing.T) {
	k := New(t)
	k.NewSpace("WEB")
	roles := func(a Actor) map[string]op.Role {
		found := map[string]op.Role{}
		for _, space := range Do(a, op.SpacesList, op.Page{}).Items {
			found[space.Key] = space.Role
		}
		return found
	}
	user := k.User(op.RoleRead)
	assert.Equal(t, map[string]op.Role{"OPS": op.RoleAdmin, "WEB": op.RoleAdmin}, roles(k.Admin))
	assert.Equal(t, map[string]op.Role{"OPS": op.RoleRead}, roles(user))

	byEmail := op.MemberRef{UserID: op.Ref(Do(user, op.UsersMe, nothing).Email)}
	member := Do(k.Admin, op.MembersSet, op.MemberSet{MemberRef: byEmail, Role: op.RoleWrite})
	assert.Equal(t, []op.Member{member}, Do(user, op.MembersList, op.SpacePage{}).Items)
	assert.Equal(t, op.RoleWrite, Do(user, op.SpacesGet, op.InSpace{}).Role)

	Do(k.Admin, op.MembersDelete, byEmail)
	assert.Empty(t, roles(user))
	Refused(user, op.SpacesGet, op.InSpace{}, op.CodeNotFound)
	Refused(k.Admin, op.MembersDelete, byEmail, op.CodeNotFound)
}

func TestEmailsAreUniqueWhateverTheirCase(t *testing.T) {
	k := New(t)
	ada := Do(k.Admin, op.UsersCreate, op.UserCreate{Email: "Ada@example.com", Name: "Ada"})
	ref := op.UserRef{ID: "ADA@example.com"}
	assert.Equal(t, ada, Do(k.Admin, op.UsersGet, ref))
	Refused(k.Admin, op.UsersCreate, op.UserCreate{Email: "ada@example.com", Name: "Twin"}, "already_exists")
	Refused(k.Admin, op.UsersUpdate, op.UserUpdate{UserRef: ref, Email: new("Admin@example.com")}, "already_exists")

	ada = Do(k.Admin, op.UsersUpdate, op.UserUpdate{UserRef: ref, Name: new("Ada L")})
	first := Do(k.Admin, op.UsersList, op.Page{Limit: 1})
	assert.Equal(t, []op.User{ada}, Do(k.Admin, op.UsersList, op.Page{Cursor: *first.NextCursor}).Items)
}

func TestADeactivatedUserKeepsTheirRolesButNotTheirTokens(t *testing.T) {
	k := New(t)
	user := k.User(op.RoleRead)
	ref := op.UserRef{ID: idOf(user)}
	Do(k.Admin, op.UsersDeactivate, ref)
	Refused(user, op.UsersMe, nothing, op.CodeUnauthorized)
	Do(k.Admin, op.UsersReactivate, ref)
	Refused(user, op.UsersMe, nothing, op.CodeUnauthorized)
	fresh := Do(k.Admin, op.APITokensCreate, op.APITokenCreate{Name: "new", TokenOwner: op.TokenOwner{UserID: ref.ID}})
	assert.Equal(t, op.RoleRead, Do(k.As(fresh.Token), op.SpacesGet, op.InSpace{}).Role)
}

func TestTheLastInstanceAdminStays(t *testing.T) {
	k := New(t)
	me := op.UserRef{ID: idOf(k.Admin)}
	other := op.UserRef{ID: op.ID(Do(k.Admin, op.UsersCreate, op.UserCreate{Email: "ada@example.com", Name: "Ada", InstanceAdmin: true}).ID)}
	Do(k.Admin, op.UsersDeactivate, other)
	Refused(k.Admin, op.UsersDeactivate, me, "last_instance_admin")
	Refused(k.Admin, op.UsersUpdate, op.UserUpdate{UserRef: me, InstanceAdmin: new(false)}, "last_instance_admin")
	Do(k.Admin, op.UsersUpdate, op.UserUpdate{UserRef: me, Name: new("Renamed")})

	Do(k.Admin, op.UsersReactivate, other)
	assert.False(t, Do(k.Admin, op.UsersUpdate, op.UserUpdate{UserRef: me, InstanceAdmin: new(false)}).InstanceAdmin)
}

func TestAdminsWhoAllStepDownAtOnceLeaveOne(t *testing.T) {
	k := New(t)
	admins := map[op.Ref]Actor{idOf(k.Admin): k.Admin}
	for range 7 {
		user := k.User("")
		admins[idOf(user)] = user
		Do(k.Admin, op.UsersUpdate, op.UserUpdate{UserRef: op.UserRef{ID: idOf(user)}, InstanceAdmin: new(true)})
	}
	var racers sync.WaitGroup
	for id, admin := range admins {
		racers.Go(func() {
			_, err := Try(admin, op.UsersDeactivate, op.UserRef{ID: id})
			assert.True(t, err == nil || op.HasCode(err, "last_instance_admin"), "%v", err)
		})
	}
	racers.Wait()
	assert.Equal(t, 1, Scalar[int](k, `SELECT count(*) FROM users WHERE instance_admin AND deactivated_at IS NULL`))
}

func TestAUsersTokens(t *testing.T) {
	k := New(t)
	user, spaceAdmin := k.User(""), k.User(op.RoleAdmin)
	theirs := op.TokenOwner{UserID: idOf(user)}
	made := Do(user, op.APITokensCreate, op.APITokenCreate{Name: "laptop", TokenOwner: theirs})
	assert.Equal(t, theirs.UserID, idOf(k.As(made.Token)))
	assert.False(t, Scalar[bool](k, `SELECT bool_or(strpos(t::text || encode(token_hash, 'escape'), $1) > 0) FROM api_tokens t`, made.Token))
	listed := Do(user, op.APITokensList, op.APITokenFilter{}).Items
	require.Len(t, listed, 2)
	assert.Equal(t, made.APIToken, listed[1])
	assert.Equal(t, listed, Do(k.Admin, op.APITokensList, op.APITokenFilter{TokenOwner: theirs}).Items)

	Refused(spaceAdmin, op.APITokensCreate, op.APITokenCreate{Name: "theirs", TokenOwner: theirs}, op.CodeForbidden)
	Refused(spaceAdmin, op.APITokensList, op.APITokenFilter{TokenOwner: theirs}, op.CodeForbidden)
	Refused(spaceAdmin, op.APITokensDelete, op.APITokenRef{ID: made.ID}, op.CodeNotFound)

	Do(user, op.APITokensDelete, op.APITokenRef{ID: made.ID})
	Refused(k.As(made.Token), op.UsersMe, nothing, op.CodeUnauthorized)
	Do(k.Admin, op.APITokensDelete, op.APITokenRef{ID: listed[0].ID})
	Refused(user, op.UsersMe, nothing, op.CodeUnauthorized)
}

func TestAPoolsTokens(t *testing.T) {
	k := New(t)
	k.Pool("builders")
	k.Pool("reviewers")
	admin, owner := k.User(op.RoleAdmin), op.TokenOwner{SpaceKey: SpaceKey, PoolID: "builders"}
	create := op.APITokenCreate{Name: "ci", TokenOwner: owner}
	made := Do(admin, op.APITokensCreate, create)
	assert.Equal(t, []op.APIToken{made.APIToken}, Do(admin, op.APITokensList, op.APITokenFilter{TokenOwner: owner}).Items)
	acquire := op.Acquire{ByID: op.ByID{ID: "builders"}}
	Do(k.As(made.Token), op.PoolsAcquire, acquire)
	Refused(k.As(made.Token), op.PoolsAcquire, op.Acquire{ByID: op.ByID{ID: "reviewers"}}, op.CodeForbidden)

	for code, user := range map[string]Actor{op.CodeForbidden: k.User(op.RoleWrite), op.CodeNotFound: k.User("")} {
		Refused(user, op.APITokensCreate, create, code)
		Refused(user, op.APITokensList, op.APITokenFilter{TokenOwner: owner}, code)
		Refused(user, op.APITokensDelete, op.APITokenRef{ID: made.ID}, code)
	}
	for _, unclear := range []op.TokenOwner{{PoolID: "builders"}, {SpaceKey: SpaceKey, PoolID: "builders", UserID: idOf(admin)}} {
		Refused(admin, op.APITokensCreate, op.APITokenCreate{Name: "ci", TokenOwner: unclear}, op.CodeInvalid)
	}

	Do(admin, op.APITokensDelete, op.APITokenRef{ID: made.ID})
	Refused(k.As(made.Token), op.PoolsAcquire, acquire, op.CodeUnauthorized)
}
