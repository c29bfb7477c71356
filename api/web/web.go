// Package web serves the web interface. Its pages hold no rules and no SQL: they read and act
// through the same operations as every other surface.
package web

import (
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"cadence/api/web/assets"
	"cadence/api/web/ui"
	"cadence/internal/pipeline"
)

// Config is what the site is made from.
type Config struct {
	Pipeline *pipeline.Pipeline
	// PublicURL is where people reach the server. Its name is the only one, beside localhost, that
	// pages are served under, and if it is https the sign-in cookie travels over nothing else.
	PublicURL string
	// TemporalNamespace is where links to a lease's Temporal workflow lead. Empty leaves them out.
	TemporalNamespace string
}

// Site is the web interface.
type Site struct {
	Config
	public  url.URL
	origins *http.CrossOriginProtection
}

// New makes the site.
func New(config Config) *Site {
	s := &Site{Config: config, origins: http.NewCrossOriginProtection()}
	if public, err := url.Parse(config.PublicURL); err == nil && public.Host != "" {
		s.public = *public
		_ = s.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // It has just the parts that are wanted.
	}
	return s
}

// Mount adds the site's routes. It is made for api.Config.Mount.
func (s *Site) Mount(router gin.IRouter) {
	router = router.Group("", s.guard)
	assets.Mount(router)
	s.mountSignIn(router)
	router.POST(ui.CallPath+":name", s.callOperation)
	router.GET("/spaces/:space_key/attachments/:id", s.download)
	for path, load := range pages {
		router.GET(path, s.serve(load))
	}
}

// pages lists every page for people who are signed in. A :space_key in its path puts it in that space.
var pages = map[string]page{
	"/":                             homePage,
	needsPath:                       needsPage,
	accountPath:                     accountPage,
	peoplePath:                      peoplePage,
	"/spaces/:space_key":            spacePage,
	"/spaces/:space_key/boards/:id": boardPage,
	"/spaces/:space_key/tasks/:id":  taskPage,
	"/spaces/:space_key/leases/:id": leasePage,

	"/spaces/:space_key/tasks/:id/changes": changesPage,

	"/spaces/:space_key/fleet":                         poolsPage,
	"/spaces/:space_key/fleet/pools/:id":               poolPage,
	"/spaces/:space_key/fleet/workers":                 workersPage,
	"/spaces/:space_key/fleet/workers/:id":             workerPage,
	"/spaces/:space_key/fleet/workers/:id/new":         newVersionPage,
	"/spaces/:space_key/fleet/versions/:id":            versionPage,
	"/spaces/:space_key/fleet/versions/:id/edit":       editVersionPage,
	"/spaces/:space_key/fleet/skills":                  skillsPage,
	"/spaces/:space_key/fleet/skills/:id":              skillPage,
	"/spaces/:space_key/fleet/skills/:id/new":          newSkillVersionPage,
	"/spaces/:space_key/fleet/skill-versions/:id":      skillVersionPage,
	"/spaces/:space_key/fleet/skill-versions/:id/edit": editSkillVersionPage,
	"/spaces/:space_key/fleet/images":                  imagesPage,
	"/spaces/:space_key/fleet" + credentialsPath:       credentialsPage,
	"/spaces/:space_key/fleet" + providersPath:         providersPage,
	credentialsPath: credentialsPage,
	providersPath:   providersPage,

	"/spaces/:space_key/overview":                          overviewPage,
	"/spaces/:space_key/boards/:id/stages":                 stagesPage,
	"/spaces/:space_key/boards/:id/settings":               workflowSettingsPage,
	"/spaces/:space_key/automation":                        schedulesPage,
	"/spaces/:space_key/automation/inbound":                inboundPage,
	"/spaces/:space_key/automation/inbound/:id":            inboundSourcePage,
	"/spaces/:space_key/automation/inbound/:id/:delivery":  inboundDeliveryPage,
	"/spaces/:space_key/automation/webhooks":               webhooksPage,
	"/spaces/:space_key/automation/webhooks/:id":           webhookPage,
	"/spaces/:space_key/automation/webhooks/:id/:delivery": webhookDeliveryPage,
	"/spaces/:space_key/automation/github":                 githubPage,
	"/spaces/:space_key/settings":                          spaceSettingsPage,
	"/spaces/:space_key/settings/members":                  membersPage,
	"/spaces/:space_key/settings/workflows":                workflowListPage,
	"/spaces/:space_key/settings/checks":                   checkListPage,
}

// spaceSections are the sidebar's links under a space's boards. Each path is relative to the space.
var spaceSections = []section{
	{"/overview", "chart", "Overview", "g o"},
	{"/fleet", "fleet", "Fleet", "g f"},
	{"/automation", "clock", "Automation", "g a"},
	{"/settings", "settings", "Settings", "g s"},
}

type section struct{ path, icon, label, shortcut string }
