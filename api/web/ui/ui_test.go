package ui_test

import (
	"strings"
	"testing"

	"github.com/a-h/templ"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/web/ui"
)

func draw(t *testing.T, viewer ui.Viewer, component templ.Component, children ...templ.Component) (string, error) {
	var html strings.Builder
	err := component.Render(templ.WithChildren(viewer.Context(t.Context()), templ.Join(children...)), &html)
	return html.String(), err
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"**bold** `code`":                       "<strong>bold</strong> <code>code</code>",
		"<script>alert(1)</script>":             "&lt;script&gt;alert(1)&lt;/script&gt;",
		"a <b onclick=x>tag</b>":                "a &lt;b onclick=x&gt;tag&lt;/b&gt;",
		"[click](javascript:alert(1))":          "<p>click</p>",
		"![a chart](https://example.com/c.png)": `<a href="https://example.com/c.png" rel="noreferrer noopener" target="_blank">a chart</a>`,
		"![](/c.png)":                           `<a href="/c.png" rel="noreferrer">image</a>`,
		"<div>\n*a*\n</div>":                    "&lt;div&gt;<br>\n<em>a</em><br>\n&lt;/div&gt;",
		"a | b\n-|-\n~~c~~ | d":                 "<td><del>c</del></td>",
		"**" + strings.Repeat("<", 40_000):      "**&lt;&lt;",
	} {
		html, err := draw(t, ui.Viewer{}, ui.Markdown(source))
		require.NoError(t, err)
		assert.Contains(t, html, want)
		assert.NotRegexp(t, "<img|<script|javascript:", html)
	}
}

func TestWhatIsOfferedFollowsTheDeclaration(t *testing.T) {
	reader, admin := ui.Viewer{SpaceKey: "OPS", Role: op.RoleRead}, ui.Viewer{SpaceKey: "OPS", Role: op.RoleAdmin}
	for _, c := range []struct {
		viewer ui.Viewer
		decl   *op.Decl
		want   bool
	}{
		{reader, op.TasksGet.Decl, true}, {reader, op.TasksCreate.Decl, false}, {reader, op.APITokensCreate.Decl, true},
		{admin, op.PoolsCreate.Decl, true}, {admin, op.SpacesCreate.Decl, false}, {admin, op.CredentialsCreate.Decl, true},
		{ui.Viewer{}, op.CredentialsCreate.Decl, false}, {ui.Viewer{InstanceAdmin: true}, op.CredentialsCreate.Decl, true},
		{ui.Viewer{InstanceAdmin: true}, op.LeaseClaim.Decl, false},
	} {
		html, err := draw(t, c.viewer, ui.Button(ui.Do(c.decl), "Go"))
		require.NoError(t, err)
		assert.Equal(t, c.want, html != "", "%s for %+v", c.decl.Name, c.viewer)
	}
}

func TestFieldsFollowTheDeclaration(t *testing.T) {
	admin := ui.Viewer{SpaceKey: "OPS", Role: op.RoleAdmin}
	for _, c := range []struct {
		decl  *op.Decl
		field ui.Control
		want  string
	}{
		{op.TasksSetHold.Decl, ui.Field("kind", "").Value(op.HoldAdvisory), `<option value="advisory" selected>Advisory`},
		{op.TasksSetHold.Decl, ui.Field("locked", "").Value(true), `type="checkbox" checked`},
		{op.TasksUpdate.Decl, ui.Field("priority", ""), `data-empty="null" data-read="number"`},
		{op.PasswordsSet.Decl, ui.Field("password", ""), `type="password"`},
		{op.PoolsUpdate.Decl, ui.Field("lease_scopes", "").Value([]op.LeaseScope{op.ScopeSpace}), `value="space" checked`},
		{op.WorkflowsCreate.Decl, ui.Field("stages[1].reentry_limit", ""), `data-read="number" name="stages[1].reentry_limit"`},
	} {
		html, err := draw(t, admin, ui.Form(ui.Do(c.decl)), c.field)
		require.NoError(t, err)
		assert.Contains(t, html, c.want)
	}
	_, err := draw(t, admin, ui.Form(ui.Do(op.TasksCreate.Decl)), ui.Field("colour", ""))
	assert.ErrorContains(t, err, "no field colour")
}
