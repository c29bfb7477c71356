package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/web/webtest"
	"cadence/internal/engine"
	"cadence/internal/ops/signin"
	"cadence/internal/testkit"
)

const password = "a long enough phrase"

// client calls a site's handler directly, with the cookie that it was last given.
type client struct {
	*webtest.Site
	cookie *http.Cookie
}

func (c *client) send(method, target, body string, headers ...string) *httptest.ResponseRecorder {
	if strings.HasPrefix(target, "/") {
		target = c.Engine.PublicURL + target
	}
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if c.cookie != nil {
		request.AddCookie(c.cookie)
	}
	response := httptest.NewRecorder()
	c.Handler.ServeHTTP(response, request)
	for _, cookie := range response.Result().Cookies() {
		if strings.HasPrefix(cookie.Value, "cds_") {
			c.cookie = cookie
		}
	}
	return response
}

func (c *client) call(operation, body string, headers ...string) int {
	return c.send("POST", "/do/"+operation, body, append([]string{"Content-Type", "application/json"}, headers...)...).Code
}

func (c *client) isSignedIn() bool { return c.call("users_me", "") == http.StatusOK }

func (c *client) tryPassword(email, password, next string) *httptest.ResponseRecorder {
	return c.send("POST", "/sign-in", url.Values{"email": {email}, "password": {password}, "next": {next}}.Encode())
}

func linkFor(person testkit.Actor) string {
	return person.Do(op.SignInLinksCreate, op.SignInLinkCreate{}).URL
}

func signedIn(s *webtest.Site, person testkit.Actor) *client {
	c := &client{Site: s}
	c.send("POST", linkFor(person), "")
	require.True(s.T, c.isSignedIn())
	return c
}

func TestALinkSurvivesPreviewsAndWorksOnce(t *testing.T) {
	s := webtest.New(t)
	link, err := signin.Link(t.Context(), s.Engine, 1)
	require.NoError(t, err)
	first, second := &client{Site: s}, &client{Site: s}
	for range 2 {
		assert.Equal(t, 200, first.send("GET", link, "").Code)
	}
	assert.False(t, first.isSignedIn())
	assert.Equal(t, 303, first.send("POST", link, "").Code)
	assert.True(t, first.isSignedIn())
	assert.Equal(t, 410, second.send("POST", link, "").Code)
	assert.Equal(t, 303, first.send("GET", link, "").Code, "whoever is already in is not told that it has expired")
	assert.Equal(t, engine.HashToken(first.cookie.Value), s.Scalar[[]byte]("SELECT token_hash FROM sign_ins"))
	s.As(first.cookie.Value).Refused(op.UsersMe, struct{}{}, op.CodeUnauthorized)
}

func TestLinksAndSignInsExpire(t *testing.T) {
	s := webtest.New(t)
	c, link := signedIn(s, s.Admin), linkFor(s.Admin)
	invitation := s.Admin.Do(op.InvitationsCreate, op.Invitation{Email: "ada@example.com", Name: "Ada"}).URL
	status := func(link string) int { return (&client{Site: s}).send("GET", link, "").Code }
	s.Advance(16 * time.Minute)
	assert.Equal(t, 410, (&client{Site: s}).send("POST", link, "").Code)
	assert.Equal(t, 200, status(invitation))
	s.Advance(7 * 24 * time.Hour)
	assert.Equal(t, 410, status(invitation))
	assert.True(t, c.isSignedIn())
	s.Advance(signin.Lifetime)
	assert.False(t, c.isSignedIn())
}

func TestOnlyAnInstanceAdminMakesLinksForOthers(t *testing.T) {
	s := webtest.New(t)
	person := s.User(op.RoleAdmin)
	person.Refused(op.SignInLinksCreate, op.SignInLinkCreate{UserID: 1}, op.CodeForbidden)
	person.Refused(op.SignInLinksCreate, op.SignInLinkCreate{ForgetPassword: true}, op.CodeForbidden)

	person.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	c := signedIn(s, person)
	s.Admin.Do(op.SignInLinksCreate, op.SignInLinkCreate{UserID: person.Do(op.UsersMe, struct{}{}).ID, ForgetPassword: true})
	assert.False(t, c.isSignedIn())
	assert.False(t, person.Do(op.PasswordsGet, struct{}{}).Set)
}

func TestSignOutAndANewPasswordEndSignIns(t *testing.T) {
	s := webtest.New(t)
	here, elsewhere := signedIn(s, s.Admin), signedIn(s, s.Admin)
	assert.Equal(t, 422, here.call("passwords_set", `{"password": "short"}`))
	assert.Equal(t, 200, here.call("passwords_set", `{"password": "`+password+`"}`))
	assert.True(t, here.isSignedIn())
	assert.False(t, elsewhere.isSignedIn())
	assert.Regexp(t, `^\$argon2id\$v=19\$`, s.Scalar[string]("SELECT hash FROM passwords"))
	assert.Equal(t, 422, here.call("passwords_set", `{"password": "another long phrase"}`), "the present password is needed")

	here.send("POST", "/sign-out", "")
	assert.False(t, here.isSignedIn(), "a copy of the cookie is dead too")
}

func TestDeactivationEndsSignInsAndLinksForGood(t *testing.T) {
	s := webtest.New(t)
	person := s.User(op.RoleWrite)
	me := person.Do(op.UsersMe, struct{}{})
	person.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	c, link := signedIn(s, person), linkFor(person)

	s.Admin.Do(op.UsersDeactivate, op.UserRef{ID: op.ID(me.ID)})
	assert.False(t, c.isSignedIn())
	assert.Equal(t, 401, c.tryPassword(me.Email, password, "").Code)
	person.Refused(op.UsersMe, struct{}{}, op.CodeUnauthorized)
	s.Admin.Refused(op.InvitationsCreate, op.Invitation{Email: me.Email, Name: me.Name}, "user_deactivated")

	s.Admin.Do(op.UsersReactivate, op.UserRef{ID: op.ID(me.ID)})
	assert.False(t, c.isSignedIn())
	assert.Equal(t, 410, c.send("POST", link, "").Code)
}

func TestGuessingIsThrottledAlikeForKnownAndUnknownAddresses(t *testing.T) {
	s := webtest.New(t)
	s.Admin.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	c := &client{Site: s}
	for _, email := range []string{"admin@example.com", "nobody@example.com"} {
		for range signin.MaxGuesses {
			require.Equal(t, 401, c.tryPassword(email, "wrong", "").Code)
		}
		assert.Equal(t, 429, c.tryPassword(strings.ToUpper(email), password, "").Code)
	}
	assert.Equal(t, 401, c.tryPassword("nul\x00\xff", "", "").Code)
	signedIn(s, s.Admin)
	s.Advance(signin.GuessWindow)
	assert.Equal(t, 303, c.tryPassword("Admin@example.com", password, "").Code)
	assert.Zero(t, s.Scalar[int]("SELECT count(*) FROM password_guesses"))
}

func TestSigningInLeadsOnlyToThisSite(t *testing.T) {
	s := webtest.New(t)
	s.Admin.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	c := &client{Site: s}
	assert.Equal(t, "/sign-in?next=%2Fneeds-you", c.send("GET", "/needs-you", "").Header().Get("Location"))
	for next, want := range map[string]string{
		"/needs-you?task=OPS-1": "/needs-you?task=OPS-1", "https://example.com": "/", "//example.com": "/", `/\example.com`: "/", "/\t/example.com": "/",
		"/#/../\t/example.com": "/", "/.//example.com": "/example.com",
	} {
		assert.Equal(t, want, c.tryPassword("admin@example.com", password, next).Header().Get("Location"), next)
	}
}

func TestOtherOriginsAndNamesAreRefused(t *testing.T) {
	s := webtest.New(t, func(c *engine.Config) { c.PublicURL = "https://cadence.example.com" })
	c := signedIn(s, s.Admin)
	const create = `{"key": "NEW", "name": "New"}`
	assert.Equal(t, 403, c.call("spaces_create", create, "Sec-Fetch-Site", "cross-site"))
	assert.Equal(t, 403, c.call("spaces_create", create, "Sec-Fetch-Site", "same-site"))
	assert.Equal(t, 403, c.call("spaces_create", create, "Origin", "https://other.example.com"))
	assert.Equal(t, 415, c.call("spaces_create", create, "Content-Type", "text/plain"))
	assert.Equal(t, 405, c.send("GET", "/do/spaces_create?key=NEW&name=New", "").Code)
	assert.Equal(t, 401, c.send("POST", "/api/v1/spaces", create).Code, "the API takes no cookie")
	assert.Equal(t, 403, c.send("POST", linkFor(s.Admin), "", "Sec-Fetch-Site", "cross-site").Code)
	assert.Len(t, s.Admin.Do(op.SpacesList, op.Page{}).Items, 1)

	for host, want := range map[string]int{"cadence.example.com": 200, "localhost:7420": 200, "127.0.0.1:7420": 200, "[::1]:7420": 200, "other.example.com": 421} {
		assert.Equal(t, want, c.send("GET", "http://"+host+"/account", "").Code, host)
	}
	assert.Regexp(t, `^__Host-cadence=cds_\w+; Path=/; Max-Age=\d+; HttpOnly; Secure; SameSite=Lax$`, c.cookie.String())
}

func TestNothingInlineAndNoAttachmentIsShown(t *testing.T) {
	s := newSite(t)
	file := s.Admin.Do(op.AttachmentsCreate, op.AttachmentCreate{OfTask: testkit.OfTask(s.NewTask("dev")), Name: `a"b.html`, Content: []byte("<script>1</script>")})
	c := signedIn(s, s.Admin)
	for _, path := range []string{"/sign-in", taskPath} {
		page := c.send("GET", path, "")
		assert.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';")
		assert.NotRegexp(t, `<style|<script>| style=| on[a-z]+=|(src|href)="(https?:)?//`, page.Body.String())
	}
	path := "/spaces/OPS/attachments/" + string(op.ID(file.ID))
	headers := c.send("GET", path, "").Header()
	assert.Equal(t, "application/octet-stream", headers.Get("Content-Type"))
	assert.Equal(t, `attachment; filename="a\"b.html"`, headers.Get("Content-Disposition"))

	outsider := signedIn(s, s.User(""))
	for _, path := range []string{path, taskPath, boardPath, "/needs-you?task=OPS-1"} {
		page := outsider.send("GET", path, "")
		assert.Equal(t, 404, page.Code, path)
		assert.NotContains(t, page.Body.String(), "Operations", path)
	}
	assert.Equal(t, 403, outsider.send("GET", "/people", "").Code)
}

func TestNoPageShowsAnotherSpacesThings(t *testing.T) {
	s := newStock(t)
	s.Admin.In("").Do(op.SpacesCreate, op.SpaceCreate{Key: "NEW", Name: "New"})
	c := signedIn(s.Site, s.Admin)
	for _, path := range []string{
		"/boards/1", "/boards/1/stages", "/boards/1/settings", "/tasks/1", "/tasks/OPS-1", "/leases/1", "/fleet/pools/1", "/fleet/workers/1",
		"/fleet/versions/1", "/fleet/versions/1/edit", "/fleet/skills/1", "/fleet/skill-versions/1",
	} {
		assert.Equal(t, 200, c.send("GET", "/spaces/OPS"+path, "").Code, path)
		assert.Equal(t, 404, c.send("GET", "/spaces/NEW"+path, "").Code, path)
	}
}

func TestOddURLsAreRefusedAndNeverFail(t *testing.T) {
	s := newSite(t)
	c := signedIn(s, s.Admin)
	for _, path := range []string{
		boardPath + "?q=%00", boardPath + "?label=%ff", boardPath + "?q=" + strings.Repeat("x", 300), "/spaces/OPS/boards/none", "/spaces/%00",
		"/spaces/OPS/tasks/99999999999999999999", "/spaces/OPS/leases/x", "/spaces/OPS/attachments/x", "/needs-you?task=-", "/assets/x/none.js",
	} {
		assert.Less(t, c.send("GET", path, "").Code, 500, path)
	}
}

func TestAdminOnly(t *testing.T) {
	s := webtest.New(t)
	admin, member, nobody := signedIn(s, s.Admin), signedIn(s, s.User(op.RoleAdmin)), &client{Site: s}
	poolToken := s.PoolToken(s.Pool("builders").ID).Token
	s.Handler = s.Web.AdminOnly(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	get := func(c *client, headers ...string) int { return c.send("GET", "/temporal", "", headers...).Code }

	assert.Equal(t, 204, get(admin))
	assert.Equal(t, 204, get(nobody, "Authorization", "Bearer "+s.Admin.Token))
	assert.Equal(t, 303, get(nobody, "Accept", "text/html"))
	assert.Equal(t, 401, get(nobody))
	assert.Equal(t, 401, get(nobody, "Accept", "text/html", "Authorization", "Bearer wrong"))
	assert.Equal(t, 403, get(member, "Accept", "text/html"))
	assert.Equal(t, 403, get(nobody, "Authorization", "Bearer "+poolToken))
	assert.Equal(t, 403, admin.send("POST", "/temporal", "", "Sec-Fetch-Site", "cross-site").Code)
	assert.Equal(t, 421, admin.send("GET", "http://other.example.com/temporal", "").Code)
}
