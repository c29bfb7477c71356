// Package ui is the web interface's design system: the components that pages are made of. It knows
// the operations' declarations, and nothing of any one page.
package ui

import (
	"context"
	"io"

	"github.com/a-h/templ"

	"cadence/api/op"
)

// Viewer is who a page is drawn for, and where.
type Viewer struct {
	InstanceAdmin bool
	// SpaceKey is the space that forms act in. It is empty on a page of the whole instance.
	SpaceKey string
	// Role is the viewer's role in that space.
	Role op.Role
}

type viewerKey struct{}

// Context gives the viewer to every component that is drawn with the result.
func (v Viewer) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, viewerKey{}, v)
}

func viewerOf(ctx context.Context) Viewer {
	viewer, _ := ctx.Value(viewerKey{}).(Viewer)
	return viewer
}

// InSpace draws its children as if the page were in that space. An empty key means the instance.
func InSpace(key string, role op.Role) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		viewer, children := viewerOf(ctx), templ.GetChildren(ctx)
		viewer.SpaceKey, viewer.Role = key, role
		return children.Render(viewer.Context(templ.ClearChildren(ctx)), w)
	})
}

// May reports whether to offer the viewer an operation. The pipeline still decides each call.
func May(ctx context.Context, decl *op.Decl) bool {
	switch viewer := viewerOf(ctx); {
	case decl == nil || decl.Access.Role == "":
		return false
	case viewer.InstanceAdmin:
		return true
	case decl.Access.Level == op.InstanceLevel:
		return decl.Access.Role != op.RoleAdmin
	default:
		return viewer.SpaceKey != "" && viewer.Role.Includes(decl.Access.Role)
	}
}
