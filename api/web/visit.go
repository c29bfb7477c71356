package web

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"cadence/api"
	"cadence/api/op"
	"cadence/api/web/ui"
	"cadence/internal/pipeline"
)

// page reads what it needs with ask and askAll, and returns its title and what goes in the frame.
type page func(v *visit) (title string, body templ.Component)

// visit is one request for a page by someone who is signed in.
type visit struct {
	*gin.Context
	site   *Site
	caller pipeline.Caller
	me     op.User
	spaces []op.Space
	// space is the one that the URL names, and workflows are that space's. Both are empty on a page
	// of the whole instance.
	space     op.Space
	workflows []op.Workflow
	// here is the path whose link the sidebar marks.
	here string
	// endSnapshot lets go of the moment that all parts of the page are read at.
	endSnapshot func()
	// err is the first refusal. Once there is one, ask returns zero values and the page shows it instead.
	err error
}

// ask calls an operation for the visitor, in the visit's space unless the input names one.
func (v *visit) ask[In, Out any](o op.Op[In, Out], in In) Out { return v.askWith(o, in, url.Values{}) }

// askAll reads every page of a list. It is for configuration and one task's parts, never for a space's history.
func (v *visit) askAll[In, Item any](o op.Op[In, op.List[Item]], in In) (items []Item) {
	for cursor := new(""); cursor != nil; {
		list := v.askWith(o, in, url.Values{"limit": {"500"}, "cursor": {*cursor}})
		items, cursor = append(items, list.Items...), list.NextCursor
	}
	return items
}

func (v *visit) askWith[In, Out any](o op.Op[In, Out], in In, params url.Values) (out Out) {
	if v.err != nil {
		return out
	}
	inSpace := o.Access.Level != op.InstanceLevel && o.InputShape().Field("space_key") != nil
	if inSpace && v.space.Key != "" && op.Text(&in, "space_key") == "" {
		params.Set("space_key", v.space.Key)
	}
	input := op.Input{Params: params}
	if input.Body, v.err = op.MarshalInput(in); v.err != nil {
		return out
	}
	if o.Waits {
		v.endSnapshot()
	}
	var result any
	result, v.err = v.site.Pipeline.Call(v.Request.Context(), v.caller, o.Decl, input)
	out, _ = result.(Out) // A refusal has no result.
	return out
}

// in returns a copy of the visit that is in one of the visitor's spaces.
func (v *visit) in(spaceKey string) *visit {
	there := *v
	if there.space = v.spaceByKey(spaceKey); there.space.Key == "" && v.err == nil {
		there.err = op.NotFound("space", spaceKey)
	}
	there.workflows = (&there).askAll(op.WorkflowsList, op.SpacePage{})
	return &there
}

func (v *visit) spaceByKey(key string) op.Space {
	return find(v.spaces, func(space op.Space) bool { return strings.EqualFold(space.Key, key) })
}

// find returns the first item that matches, or the zero value.
func find[T any](items []T, matches func(T) bool) (item T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return item
}

func where[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}

// pathRef is the id or key in the page's path.
func (v *visit) pathRef() op.Ref { return op.Ref(v.Param("id")) }

func (v *visit) byID() op.ByID { return op.ByID{ID: v.pathRef()} }

// path joins escaped segments onto the path of the visit's space.
func (v *visit) path(segments ...string) string { return spacePath(v.space.Key, segments...) }

func spacePath(spaceKey string, segments ...string) string {
	var path strings.Builder
	path.WriteString("/spaces/" + spaceKey)
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}

// withQuery puts the present query on a path, with names and values in turn changed. An empty value removes one.
func (v *visit) withQuery(path string, namesAndValues ...string) string {
	query := v.Request.URL.Query()
	for pair := range slices.Chunk(namesAndValues, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// redirect is what a page returns to send the visitor elsewhere.
func (v *visit) redirect(path string) (string, templ.Component) {
	v.Redirect(http.StatusSeeOther, path)
	return "", nil
}

func (s *Site) serve(load page) gin.HandlerFunc {
	return func(c *gin.Context) {
		caller, ok := s.requireSignIn(c)
		if !ok {
			return
		}
		ctx, endSnapshot, err := s.Pipeline.Snapshot(c.Request.Context())
		defer endSnapshot()
		c.Request = c.Request.WithContext(ctx)
		v := &visit{Context: c, site: s, caller: caller, here: c.Request.URL.Path, endSnapshot: endSnapshot, err: err}
		v.me, v.spaces = v.ask(op.UsersMe, struct{}{}), v.askAll(op.SpacesList, op.Page{})
		if key := c.Param("space_key"); key != "" {
			v = v.in(key)
		}
		title, body := load(v)
		if c.Writer.Written() {
			return
		}
		status := http.StatusOK
		if refusal := op.AsError(v.err); refusal != nil {
			status, title, body = refusal.Status, http.StatusText(refusal.Status), refusedView(refusal)
		} else if v.err != nil {
			api.WriteError(c, v.err)
			return
		}
		v.err = nil
		viewer := ui.Viewer{InstanceAdmin: v.me.InstanceAdmin, SpaceKey: v.space.Key, Role: v.space.Role}
		c.Request = c.Request.WithContext(viewer.Context(c.Request.Context()))
		frame := frameOf(v)
		// A slow browser must not hold a connection.
		endSnapshot()
		render(c, status, frameView(frame, title, body))
	}
}

// requireSignIn finds who is signed in. Otherwise it answers the request and reports false.
func (s *Site) requireSignIn(c *gin.Context) (pipeline.Caller, bool) {
	caller, err := s.signedIn(c.Request)
	if op.HasCode(err, op.CodeUnauthorized) {
		sendToSignIn(c.Writer, c.Request)
	} else if refusal := op.AsError(err); refusal != nil {
		render(c, refusal.Status, unavailablePage(refusal))
	}
	return caller, err == nil
}

// render draws the whole page before it sends any, so that half a page never passes for a whole one.
func render(c *gin.Context, status int, page templ.Component) {
	var html bytes.Buffer
	theme, _ := c.Cookie(themeCookie)
	ctx := context.WithoutCancel(c.Request.Context()) // A browser that hangs up is no error of the page's.
	if err := document(theme).Render(templ.WithChildren(ctx, page), &html); err != nil {
		api.WriteError(c, err)
		return
	}
	c.Data(status, "text/html; charset=utf-8", html.Bytes())
}
