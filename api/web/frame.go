package web

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"cadence/api/op"
	"cadence/api/web/ui"
)

const (
	themeCookie = "cadence_theme"
	// spaceCookie remembers the last space, for the pages that are in none.
	spaceCookie = "cadence_space"
)

// frame is what surrounds every page. Its visit is in the space that the sidebar shows.
type frame struct {
	*visit
	needs       int64
	hasPassword bool
	// watch is the call that returns when the page may be out of date.
	watch ui.Action
}

func frameOf(v *visit) frame {
	f := frame{visit: v, needs: v.ask(op.NeedsTotal, struct{}{}).Total, watch: ui.Do(op.ChangesWait.Decl)}
	f.hasPassword = v.ask(op.PasswordsGet, struct{}{}).Set
	if v.space.Key == "" {
		f.visit = v.in(v.lastSpace().Key)
		return f
	}
	f.watch = ui.Do(op.ChangesWait.Decl, "spaces", v.space.Key)
	http.SetCookie(v.Writer, &http.Cookie{
		Name: spaceCookie, Value: v.space.Key, Path: "/", Expires: time.Now().AddDate(1, 0, 0), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	return f
}

func (v *visit) lastSpace() op.Space {
	key, _ := v.Cookie(spaceCookie)
	live := find(v.spaces, func(space op.Space) bool { return space.ArchivedAt == nil })
	return cmp.Or(v.spaceByKey(key), live, find(v.spaces, func(op.Space) bool { return true }))
}

func (f frame) isAt(path string) bool { return f.here == path || strings.HasPrefix(f.here, path+"/") }

// homePage leads to the last space, or says how to get one.
func homePage(v *visit) (string, templ.Component) {
	if space := v.lastSpace(); space.Key != "" {
		return v.redirect(spacePath(space.Key))
	}
	return "Welcome", noSpaceView()
}

// spacePage leads to the space's first board, or says how to make one.
func spacePage(v *visit) (string, templ.Component) {
	if len(v.workflows) > 0 {
		return v.redirect(v.path("boards", v.workflows[0].Key))
	}
	return v.space.Name, noWorkflowView(v.space)
}

// counted spells a number at which counting may have stopped.
func counted(n int64) string {
	if n >= op.MaxCounted {
		return strconv.Itoa(op.MaxCounted-1) + "+"
	}
	return strconv.FormatInt(n, 10)
}
