// Package op declares each of Cadence's operations once: its name, its routes, who may call it,
// and its typed input and output. REST, OpenAPI, MCP, the CLI and the reference all derive from
// these declarations, and the wire types here are the vocabulary of every other package.
//
// Fields are described by struct tags:
//
//	json:"name"     the field's name on every surface
//	doc:"…"         one sentence for help, schemas and the reference
//	rule:"a,b=c"    what is checked before a handler runs:
//	    required      present, not null and, for text, not blank
//	    min=N, max=N  a number's value, a text's or raw document's bytes, a list's or map's entries
//	    each=N        the most bytes in each text of a list or map
//	    format=F      text of a named form: key, code, space_key, line, email, env_name, commit or url
//	    own=task      required, but a lease's token may leave it out to mean its own task
//	    own=lease     the same for its own lease
//	    scrub         NUL and bad UTF-8 become U+FFFD instead of being refused
//	    anytype       text that takes any other JSON value as the text that spells it
//	    null          in a result it is null when unset, though an input may leave it out
//	    secret        never echoed; the CLI can read it from a file or standard input
//	    rest          exists on REST alone
//	col:"HEADING"   an output field that the CLI's tables show
//
// A type with a Values method is an enumeration.
package op

import (
	"reflect"
	"slices"
	"strings"
)

// Decl declares an operation.
type Decl struct {
	// Name is the MCP tool, the OpenAPI operation id and, in kebab case, the CLI command.
	Name    string
	Summary string
	Effect  Effect
	// Waits marks a read that may wait, for a change or for another system. Any other read sees the
	// record as it was at one moment.
	Waits  bool
	Access Access
	// Routes are the operation's REST routes. It may have none.
	Routes []Route
	// Ignored names arguments that no schema lists and that are dropped if they arrive.
	Ignored []string

	in, out reflect.Type
}

// Effect says how an operation touches the record.
type Effect int

const (
	// Writes runs in one transaction under the space's lock.
	Writes Effect = iota
	// Reads changes nothing and takes no lock.
	Reads
	// Unlocked writes something that no rule depends on, or waits, so it starts without the lock.
	Unlocked
)

// Route is one REST route, with the ways in which it differs from the flat form that MCP, the CLI
// and the web pages use.
type Route struct {
	Method string
	// Path is relative to /api/v1. A segment such as :id fills the input field of that name.
	Path string
	// Created makes a success 201.
	Created bool
	// Only, if set, lists all the fields that the body may have.
	Only []string
	// Requires lists fields that are optional elsewhere and required here.
	Requires []string
	// Preset adjusts the decoded input, which it receives as a pointer.
	Preset func(in any)
}

// Op ties a declaration to its types, so that the compiler checks callers and handlers.
type Op[In, Out any] struct{ *Decl }

var registry = map[string]*Decl{}

func declare[In, Out any](d Decl) Op[In, Out] {
	if registry[d.Name] != nil {
		panic("operation declared twice: " + d.Name)
	}
	d.in, d.out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	registry[d.Name] = &d
	return Op[In, Out]{&d}
}

// Find returns the operation of that name, or nil.
func Find(name string) *Decl { return registry[name] }

// All returns every operation, sorted by name.
func All() []*Decl {
	all := make([]*Decl, 0, len(registry))
	for _, d := range registry {
		all = append(all, d)
	}
	slices.SortFunc(all, func(a, b *Decl) int { return strings.Compare(a.Name, b.Name) })
	return all
}

const spacePath = "/spaces/:space_key"

func get(path string) []Route    { return []Route{{Method: "GET", Path: path}} }
func post(path string) []Route   { return []Route{{Method: "POST", Path: path}} }
func create(path string) []Route { return []Route{{Method: "POST", Path: path, Created: true}} }
func patch(path string) []Route  { return []Route{{Method: "PATCH", Path: path}} }
func remove(path string) []Route { return []Route{{Method: "DELETE", Path: path}} }

// at gives one kind of route at several paths.
func at(route func(path string) []Route, paths ...string) (routes []Route) {
	for _, path := range paths {
		routes = append(routes, route(path)...)
	}
	return routes
}
