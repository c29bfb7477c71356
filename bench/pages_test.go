package bench

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"cadence/api/web"
)

// pageNouns says what the id after a segment of a page's path names, where the segment does not.
var pageNouns = map[string]string{
	"boards": "workflows", "versions": "worker_versions", "skills": "agent_skills", "skill-versions": "agent_skill_versions",
	"inbound": "inbound_sources",
}

// views are the queries under which a page shows more, or has more to find.
var views = map[string][]string{
	"/boards/:id": {"?cards=many", "?q=exporter", "?q=zebra", "?show=open"},
	"/tasks/:id":  {"?history=all"},
}

// pages gives the path of every page that the site routes, by its pattern.
func (e *estate) pages() map[string]string {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	web.New(web.Config{}).Mount(router)
	pages := map[string]string{}
	for _, route := range router.Routes() {
		// Assets are files in memory, and a sign-in link's page is one statement and no frame.
		if route.Method != http.MethodGet || strings.HasPrefix(route.Path, "/assets") || strings.HasSuffix(route.Path, ":link") {
			continue
		}
		name := cmp.Or(strings.TrimPrefix(route.Path, "/spaces/:space_key"), "/spaces/:space_key")
		if _, taken := pages[name]; taken {
			name = route.Path
		}
		for _, query := range append(views[name], "") {
			pages[name+query] = e.fillPath(route.Path) + query
		}
	}
	return pages
}

func (e *estate) fillPath(pattern string) string {
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		switch {
		case segment == ":space_key":
			segments[i] = e.Kit.Space
		case segment == ":delivery":
			segments[i] = fmt.Sprint(e.furniture.IDs[strings.TrimSuffix(segments[i-2], "s")+"_deliveries"])
		case segment == ":id" && strings.HasSuffix(pattern, "/changes"):
			segments[i] = fmt.Sprint(e.branched.ID)
		case segment == ":id":
			segments[i] = fmt.Sprint(e.furniture.IDs[cmp.Or(pageNouns[segments[i-1]], segments[i-1])])
		}
	}
	return strings.Join(segments, "/")
}

func (e *estate) visit(path string) (time.Duration, error) {
	took, _, err := e.exchange(e.browserOf(e.Admin), http.MethodGet, path, "", nil)
	return took, err
}
