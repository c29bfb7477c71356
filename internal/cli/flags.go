package cli

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cadence/api/op"
)

// fieldFlag collects a flag's texts as they were typed. The declaration turns them into JSON and
// the server judges them, so the CLI has no rules of its own.
type fieldFlag struct {
	into        url.Values
	field, kind string
}

func (f fieldFlag) String() string { return "" }
func (f fieldFlag) Type() string   { return f.kind }

// IsBoolFlag lets a yes-or-no flag stand with no value.
func (f fieldFlag) IsBoolFlag() bool { return f.kind == placeholders[op.BooleanShape] }

func (f fieldFlag) Set(text string) error {
	f.into.Add(f.field, text)
	return nil
}

func (o *operation) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	for _, field := range o.decl.InputFields(nil) {
		if field.Name != spaceField {
			o.addFieldFlags(command, field)
		}
	}
	if names := o.unsettable(); names != nil {
		flags.StringArrayVar(&o.unset, "unset", nil, "Clear a `field`: "+strings.Join(names, ", ")+". Repeatable.")
		_ = command.RegisterFlagCompletionFunc("unset", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	}
	if o.takesInstance() {
		flags.BoolVar(&o.instance, "instance", false, "Act on the whole instance, in no space.")
	}
	if o.paged() {
		flags.BoolVar(&o.all, "all", false, "Go on to the last page.")
	}
	if o.followable() {
		flags.BoolVarP(&o.follow, "follow", "f", false, "Keep printing until the lease has ended.")
	}
	flags.StringVar(&o.field, "field", "", "Print only the field at this `path`, such as stage.key, as plain text.")
	if contentField(o.decl.OutputShape()) != nil {
		flags.StringVarP(&o.outputFile, "output", "o", "", "Write the content to this `file`; - is standard output.")
	}
}

func (o *operation) addFieldFlags(command *cobra.Command, field op.Field) {
	flags, name := command.Flags(), op.FlagName(field.Name)
	flag := flags.VarPF(fieldFlag{o.texts, field.Name, placeholder(field.Shape)}, name, "", flagHelp(field))
	flag.Hidden = o.subject != nil && o.subject.Name == field.Name
	entry := entryShape(field.Shape)
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(entry.Enum, cobra.ShellCompDirectiveNoFileComp))
	if field.Shape.Kind == op.MapShape || entry.Enum != nil ||
		!slices.Contains([]op.ShapeKind{op.TextShape, op.BytesShape, op.ObjectShape, op.DocumentShape}, entry.Kind) {
		return
	}
	// A flag of its own, because any marker inside the value, such as @, could be someone's text.
	file := flags.VarPF(fieldFlag{o.files, field.Name, "file"}, fileFlagName(field), "", "The same, from a file; - is standard input.")
	const shortText = 10_000
	file.Hidden = entry.Kind == op.TextShape && !field.Rules.Secret && op.Value(field.Rules.Max) <= shortText
}

func fileFlagName(field op.Field) string {
	return op.FlagName(strings.TrimSuffix(field.Name, "_base64")) + "-file"
}

// entryShape describes what one use of a flag gives.
func entryShape(shape *op.Shape) *op.Shape {
	if shape.Kind == op.ListShape {
		return shape.Elem
	}
	return shape
}

// unsettable lists what --unset takes.
func (o *operation) unsettable() (names []string) {
	for _, field := range o.decl.InputFields(nil) {
		switch shape := field.Shape; {
		case shape.Nullable, shape.Kind == op.ListShape && shape.Pointer:
			names = append(names, op.FlagName(field.Name))
		case shape.Kind == op.MapShape && shape.Elem.Pointer:
			names = append(names, op.FlagName(field.Name)+".KEY")
		}
	}
	return names
}

// gatherFields completes texts from files, from --unset and, for a secret, by asking.
func (o *operation) gatherFields() error {
	var missing []string
	for _, field := range o.decl.InputFields(nil) {
		for _, path := range o.files[field.Name] {
			text, err := o.readField(field, path)
			if err != nil {
				return err
			}
			o.texts.Add(field.Name, text)
		}
		// A forgotten =value must not remove the key.
		if field.Shape.Kind == op.MapShape && slices.ContainsFunc(o.texts[field.Name], lacksValue) {
			return usagef("--%s takes key=value", op.FlagName(field.Name))
		}
		switch {
		case !field.Rules.Required || o.texts.Has(field.Name):
		case field.Rules.Secret && missing == nil && o.interactive():
			secret, err := o.askSecret(field.Name)
			if err != nil {
				return err
			}
			o.texts.Add(field.Name, secret)
		case o.subject != nil && o.subject.Name == field.Name:
			missing = append(missing, o.argumentName())
		default:
			missing = append(missing, "--"+op.FlagName(field.Name))
		}
	}
	if missing != nil {
		return usagef("missing %s", strings.Join(missing, ", "))
	}
	return o.applyUnset()
}

func lacksValue(entry string) bool { return !strings.Contains(entry, "=") && !op.IsJSONObject(entry) }

func (o *operation) readField(field op.Field, path string) (string, error) {
	text, err := o.readFile(path, o.decl.RequestLimit())
	switch {
	case field.Shape.Kind == op.BytesShape:
		text = base64.StdEncoding.EncodeToString([]byte(text))
	case field.Rules.Secret && strings.Count(text, "\n") == 1, field.Rules.Format != "":
		// The line break that ends a file is no part of a one-line value.
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	}
	return text, err
}

func (o *operation) applyUnset() error {
	for _, target := range o.unset {
		name, key, keyed := strings.Cut(target, ".")
		field, spelling := strings.ReplaceAll(name, "-", "_"), op.FlagName(name)
		if keyed {
			spelling += ".KEY"
		}
		switch {
		case !slices.Contains(o.unsettable(), spelling) || !lacksValue(key):
			return usagef("--unset takes one of: %s", strings.Join(o.unsettable(), ", "))
		case keyed:
			o.texts.Add(field, key)
		case len(o.texts[field]) > 0:
			return usagef("--%s is both set and unset", spelling)
		default:
			o.texts[field] = nil
		}
	}
	return nil
}
