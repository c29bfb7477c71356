package op

import (
	"maps"
	"slices"
	"strings"
)

// Command splits the operation's name into the CLI's noun and verb. The noun runs to the first
// word that is a plural, or else up to the last word. The worker protocol's lease_ operations go
// under the noun worker, and a name of one word has no verb.
func (d *Decl) Command() (noun, verb string) {
	words := strings.Split(d.Name, "_")
	split := max(len(words)-1, 1)
	if words[0] == "lease" {
		words[0], split = "worker", 1
	} else if plural := slices.IndexFunc(words[:split], func(word string) bool { return strings.HasSuffix(word, "s") }); plural >= 0 {
		split = plural + 1
	}
	return strings.Join(words[:split], "-"), strings.Join(words[split:], "-")
}

// FlagName is a field's name on a command line, without the dashes before it.
func FlagName(field string) string { return strings.ReplaceAll(field, "_", "-") }

// CommandLine spells the action as a command for a POSIX shell. The space is left out if spaceKey
// is empty or the operation takes none.
func (a Action) CommandLine(spaceKey string) string {
	decl := Find(a.Operation)
	noun, verb := decl.Command()
	words := strings.Fields("cadence " + noun + " " + verb)
	id, hasID := a.Args["id"]
	idLooksLikeFlag := strings.HasPrefix(id, "-")
	if hasID && !idLooksLikeFlag {
		words = append(words, quoteForShell(id))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Args)) {
		flag, value := "--"+FlagName(name), quoteForShell(a.Args[name])
		switch field := decl.InputShape().Field(name); {
		case name == "id":
		case field == nil || field.Shape.Kind != BooleanShape:
			words = append(words, flag, value)
		case value == "true":
			words = append(words, flag)
		default:
			words = append(words, flag+"="+value)
		}
	}
	if _, named := a.Args["space_key"]; !named && spaceKey != "" && decl.InputShape().Field("space_key") != nil {
		words = append(words, "--space", quoteForShell(spaceKey))
	}
	if idLooksLikeFlag {
		words = append(words, "--", quoteForShell(id))
	}
	return strings.Join(words, " ")
}

func quoteForShell(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@+"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
