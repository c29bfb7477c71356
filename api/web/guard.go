package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"cadence/api"
	"cadence/api/op"
	"cadence/internal/pipeline"
)

// contentPolicy allows nothing inline and nothing from another host.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard runs before every route of the site.
func (s *Site) guard(c *gin.Context) {
	c.Header("Content-Security-Policy", contentPolicy)
	c.Header("Referrer-Policy", "same-origin")
	c.Header("Cross-Origin-Opener-Policy", "same-origin")
	c.Header("Cross-Origin-Resource-Policy", "same-origin")
	c.Header("Cache-Control", "no-store")
	if err := s.checkBrowser(c.Request); err != nil {
		api.WriteError(c, err)
	}
}

// checkBrowser refuses what another site's page could make a browser send.
func (s *Site) checkBrowser(r *http.Request) error {
	if !s.servesHost(r.Host) {
		return op.Refuse(http.StatusMisdirectedRequest, "unknown_host", "this server has no pages under that name; set CADENCE_PUBLIC_URL to the address that people use")
	}
	if s.origins.Check(r) != nil {
		return op.Forbidden("Cadence takes no requests from another origin's pages")
	}
	return nil
}

// servesHost stops DNS rebinding. That needs a name, so any bare address is safe.
func (s *Site) servesHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, notAddress := netip.ParseAddr(name)
	return notAddress == nil || strings.EqualFold(name, "localhost") || strings.EqualFold(name, s.public.Hostname())
}

// AdminOnly lets through an instance admin, by sign-in or by bearer token. A browser with neither
// is sent to sign in.
func (s *Site) AdminOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := api.BearerToken(r)
		caller, err := s.tokenHolderOrBrowser(r, token)
		if err == nil && (caller.User == nil || !caller.User.InstanceAdmin) {
			err = op.Forbidden("this is only for instance admins")
		}
		switch {
		case err == nil:
			next.ServeHTTP(w, r)
		case op.HasCode(err, op.CodeUnauthorized) && token == "" && wantsPage(r):
			sendToSignIn(w, r)
		default:
			writeRefusal(w, op.AsError(err))
		}
	})
}

func (s *Site) tokenHolderOrBrowser(r *http.Request, token string) (pipeline.Caller, error) {
	if token != "" {
		return s.Pipeline.Authenticate(r.Context(), token)
	}
	if err := s.checkBrowser(r); err != nil {
		return pipeline.Caller{}, err
	}
	return s.signedIn(r)
}

func wantsPage(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
}

func writeRefusal(w http.ResponseWriter, refusal *op.Error) {
	body, _ := op.Marshal(op.ErrorBody{Error: refusal}) // It holds only text.
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(refusal.Status)
	_, _ = w.Write(body)
}
