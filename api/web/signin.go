package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/gin-gonic/gin"

	"cadence/api"
	"cadence/api/op"
	"cadence/internal/ops/signin"
	"cadence/internal/pipeline"
)

const (
	signInPath = "/sign-in"
	// maxSignInBytes is room for an address, a password and a path.
	maxSignInBytes = 16 << 10
)

func (s *Site) mountSignIn(router gin.IRouter) {
	router.GET(signInPath, func(c *gin.Context) { render(c, http.StatusOK, signInPage("", c.Query("next"), "")) })
	router.POST(signInPath, s.signInWithPassword)
	// Previews and prefetches only GET, so it takes a POST to use a link up.
	router.GET(signin.LinkPath+":link", s.offerLink)
	router.POST(signin.LinkPath+":link", s.signInWithLink)
	router.POST("/sign-out", s.signOut)
}

func (s *Site) signInWithPassword(c *gin.Context) {
	form, ok := readForm(c, maxSignInBytes)
	if !ok {
		return
	}
	email := strings.TrimSpace(form.Get("email"))
	token, err := s.Pipeline.SignInWithPassword(c.Request.Context(), email, form.Get("password"))
	if refusal := op.AsError(err); refusal != nil {
		render(c, refusal.Status, signInPage(email, form.Get("next"), refusal.Message))
		return
	}
	s.setCookie(c, token, signin.Lifetime)
	c.Redirect(http.StatusSeeOther, localPath(form.Get("next")))
}

func (s *Site) offerLink(c *gin.Context) {
	holder, err := s.Pipeline.LinkHolder(c.Request.Context(), c.Param("link"))
	if err != nil {
		s.refuseLink(c, op.AsError(err))
		return
	}
	render(c, http.StatusOK, linkPage(holder.User.Name, holder.User.Email))
}

func (s *Site) signInWithLink(c *gin.Context) {
	token, err := s.Pipeline.SignInWithLink(c.Request.Context(), c.Param("link"))
	if err != nil {
		s.refuseLink(c, op.AsError(err))
		return
	}
	s.setCookie(c, token, signin.Lifetime)
	c.Redirect(http.StatusSeeOther, "/")
}

// refuseLink lets someone who opens their link a second time straight in.
func (s *Site) refuseLink(c *gin.Context, refusal *op.Error) {
	if _, err := s.signedIn(c.Request); err == nil {
		c.Redirect(http.StatusSeeOther, "/")
		return
	}
	render(c, refusal.Status, signInPage("", "", refusal.Message))
}

// signInAgain keeps in the browser that changed its password, which signed every browser out.
func (s *Site) signInAgain(c *gin.Context, caller pipeline.Caller, passwordsSet op.Input) error {
	in, err := op.PasswordsSet.Decode(passwordsSet)
	if err != nil {
		return err
	}
	token, err := s.Pipeline.SignInWithPassword(c.Request.Context(), caller.User.Email, op.Text(in, "password"))
	if err == nil {
		s.setCookie(c, token, signin.Lifetime)
	}
	return err
}

func (s *Site) signOut(c *gin.Context) {
	if err := s.Pipeline.SignOut(c.Request.Context(), s.browserToken(c.Request)); err != nil {
		api.WriteError(c, err)
		return
	}
	s.setCookie(c, "", -time.Second)
	c.Redirect(http.StatusSeeOther, signInPath)
}

func (s *Site) signedIn(r *http.Request) (pipeline.Caller, error) {
	return s.Pipeline.AuthenticateBrowser(r.Context(), s.browserToken(r))
}

func (s *Site) browserToken(r *http.Request) string {
	cookie, err := r.Cookie(s.cookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

// cookieName has the port in it, because browsers share one host's cookies among its ports. The
// __Host- prefix keeps a sibling domain from planting one.
func (s *Site) cookieName() string {
	name := "cadence" + s.public.Port()
	if s.public.Scheme == "https" {
		return "__Host-" + name
	}
	return name
}

func (s *Site) setCookie(c *gin.Context, token string, lifetime time.Duration) {
	http.SetCookie(c.Writer, &http.Cookie{
		Name: s.cookieName(), Value: token, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: s.public.Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}

func sendToSignIn(w http.ResponseWriter, r *http.Request) {
	target := signInPath
	if here := r.URL.RequestURI(); here != "/" {
		target += "?" + url.Values{"next": {here}}.Encode()
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

// localPath returns next if it stays on this site. Browsers read a backslash as a slash, and skip a tab.
func localPath(next string) string {
	misread := func(r rune) bool { return r == '\\' || unicode.IsControl(r) }
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, misread) {
		return "/"
	}
	return next
}

// readForm reads a posted form. Otherwise it refuses the request and reports false.
func readForm(c *gin.Context, limit int64) (url.Values, bool) {
	body, ok := api.ReadBody(c, limit)
	if !ok {
		return nil, false
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		api.WriteError(c, op.Refuse(http.StatusBadRequest, op.CodeMalformed, "the form is not properly escaped"))
	}
	return form, err == nil
}
