package cli

import (
	"cmp"
	"strconv"
	"strings"

	"cadence/api/op"
)

var placeholders = map[op.ShapeKind]string{
	op.TextShape: "text", op.IntegerShape: "integer", op.NumberShape: "number", op.RefShape: "id|key",
	op.TimeShape: "time", op.BytesShape: "base64", op.MapShape: "key=value",
	op.BooleanShape: "bool", // pflag shows [=true|false] for this name.
}

func placeholder(shape *op.Shape) string { return cmp.Or(placeholders[entryShape(shape).Kind], "json") }

func (o *operation) longHelp() string {
	if o.subject == nil {
		return o.decl.Summary
	}
	return o.decl.Summary + "\n\n" + o.argumentName() + ": " + o.subject.Description()
}

func flagHelp(field op.Field) string {
	entry := entryShape(field.Shape)
	// pflag would take a word in backquotes for the placeholder.
	help := []string{strings.ReplaceAll(field.Description(), "`", "")}
	switch {
	case entry.Enum != nil:
		help = append(help, "One of: "+strings.Join(entry.Enum, ", ")+".")
	case entry.Kind == op.ObjectShape:
		help = append(help, "Like "+sampleJSON(entry, 1)+".")
	case entry.Kind == op.TimeShape:
		help = append(help, "Like "+sampleTime+".")
	}
	if field.Shape.Kind == op.ListShape || field.Shape.Kind == op.MapShape {
		help = append(help, "Repeatable.")
	}
	if field.Rules.Required {
		help = append(help, "Required.")
	}
	return strings.TrimSpace(strings.Join(help, " "))
}

const sampleTime = "2030-01-31T09:00:00Z"

// sampleJSON sketches a value, opening objects to the given depth.
func sampleJSON(shape *op.Shape, depth int) string {
	switch {
	case shape.Enum != nil:
		return strconv.Quote(strings.Join(shape.Enum, "|"))
	case shape.Kind == op.ObjectShape && depth > 0:
		var members []string
		for _, field := range shape.Fields() {
			members = append(members, strconv.Quote(field.Name)+": "+sampleJSON(field.Shape, depth-1))
		}
		return "{" + strings.Join(members, ", ") + "}"
	case shape.Kind == op.ListShape:
		return "[" + sampleJSON(shape.Elem, depth) + "]"
	default:
		samples := map[op.ShapeKind]string{
			op.TextShape: `"…"`, op.IntegerShape: "1", op.NumberShape: "0.5", op.RefShape: "1",
			op.BooleanShape: "true", op.TimeShape: strconv.Quote(sampleTime),
		}
		return cmp.Or(samples[shape.Kind], "{…}")
	}
}

// example is the shortest command line that the operation takes.
func (o *operation) example() string {
	noun, verb := o.decl.Command()
	words := strings.Fields("cadence " + noun + " " + verb)
	if o.subject != nil && noun != workerNoun {
		words = append(words, sampleWord(*o.subject))
	}
	for _, field := range o.decl.InputFields(nil) {
		switch {
		case !field.Rules.Required, o.subject != nil && o.subject.Name == field.Name:
		case field.Rules.Secret, field.Shape.Kind == op.BytesShape:
			words = append(words, "--"+fileFlagName(field), "FILE")
		case field.Shape.Kind == op.BooleanShape:
			words = append(words, "--"+op.FlagName(field.Name))
		default:
			words = append(words, "--"+op.FlagName(field.Name), sampleWord(field))
		}
	}
	return "  " + strings.Join(words, " ")
}

func sampleWord(field op.Field) string {
	byFormat := map[string]string{
		"key": "my-key", "code": "my-key", "space_key": "OPS", "email": "ada@example.com", "url": "https://example.com", "env_name": "MY_NAME",
	}
	switch entry := entryShape(field.Shape); {
	case field.Rules.Own == "task":
		return "OPS-12"
	case field.Name == spaceField:
		return "OPS"
	case entry.Enum != nil:
		return entry.Enum[0]
	case entry.Kind == op.TextShape:
		return cmp.Or(byFormat[field.Rules.Format], strings.ToUpper(field.Name))
	case entry.Kind == op.IntegerShape, entry.Kind == op.RefShape:
		return number(max(op.Value(field.Rules.Min), 1))
	case entry.Kind == op.MapShape:
		return "key=value"
	case entry.Kind == op.ObjectShape, entry.Kind == op.DocumentShape:
		return "'{}'"
	default:
		return strings.Trim(sampleJSON(entry, 0), `"`)
	}
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
