package ui

import (
	"context"
	"fmt"
	"maps"
	"net/url"

	"github.com/a-h/templ"

	"cadence/api/op"
)

// CallPath is where a browser calls an operation; the operation's name follows.
const CallPath = "/do/"

// Action is a call that a form or a button makes: an operation, the arguments that are already
// known, and what follows success. Unless it says otherwise, the page is refreshed in place.
type Action struct {
	decl                        *op.Decl
	args                        url.Values
	then, confirm, says, reveal string
	onChange                    bool
}

// Do makes an action from an operation, and its fields' names and values in turn. The viewer's
// space is added for you.
func Do(decl *op.Decl, namesAndValues ...any) Action {
	args := url.Values{}
	for i := 0; i < len(namesAndValues); i += 2 {
		args.Add(fmt.Sprint(namesAndValues[i]), fmt.Sprint(namesAndValues[i+1]))
	}
	return Action{decl: decl, args: args}
}

// Fix makes an action from one that an operation suggested.
func Fix(fix op.Action) Action {
	action := Do(op.Find(fix.Operation))
	for name, value := range fix.Args {
		action.args.Set(name, value)
	}
	return action
}

// Then goes to a path afterwards. A name in braces stands for that field of the result.
func (a Action) Then(path string) Action { a.then = path; return a }

// Confirm asks a question first.
func (a Action) Confirm(question string) Action { a.confirm = question; return a }

// Says shows a passing message afterwards. A name in braces stands for that field of the result.
func (a Action) Says(message string) Action { a.says = message; return a }

// Reveals shows a field of the result that can never be read again, with a way to copy it.
func (a Action) Reveals(field string) Action { a.reveal = field; return a }

// OnChange sends the form whenever one of its fields changes, so that it needs no button.
func (a Action) OnChange() Action { a.onChange = true; return a }

// Allowed reports whether the viewer is offered the action.
func (a Action) Allowed(ctx context.Context) bool { return May(ctx, a.decl) }

// URL is where the call is posted.
func (a Action) URL(ctx context.Context) string {
	args := url.Values{}
	if key := viewerOf(ctx).SpaceKey; key != "" && a.decl.Access.Level != op.InstanceLevel && a.decl.InputShape().Field("space_key") != nil {
		args.Set("space_key", key)
	}
	maps.Copy(args, a.args)
	return CallPath + a.decl.Name + "?" + args.Encode()
}

func (a Action) attributes() templ.Attributes {
	attributes := templ.Attributes{"data-op": a.decl.Name, "data-on-change": a.onChange}
	for name, value := range map[string]string{"data-then": a.then, "data-confirm": a.confirm, "data-says": a.says, "data-reveals": a.reveal} {
		if value != "" {
			attributes[name] = value
		}
	}
	return attributes
}
