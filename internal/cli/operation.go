package cli

import (
	"context"
	"encoding/json"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cadence/api/client"
	"cadence/api/op"
)

const (
	spaceField  = "space_key"
	cursorField = "cursor"
)

// operation is the command of one declaration.
type operation struct {
	*app
	decl *op.Decl
	// subject is the field that the command's argument fills, if it takes one.
	subject *op.Field

	// texts and files hold what the flags gave, by field.
	texts, files          url.Values
	unset                 []string
	all, instance, follow bool
	outputFile, field     string
}

func (a *app) operationCommand(decl *op.Decl, name string) *cobra.Command {
	o := &operation{app: a, decl: decl, subject: subjectOf(decl), texts: url.Values{}, files: url.Values{}}
	command := &cobra.Command{
		Use: name + o.argumentUsage(), Short: decl.Summary, Long: o.longHelp(), Example: o.example(),
		Args: o.checkArguments, ValidArgsFunction: cobra.NoFileCompletions, RunE: o.run,
	}
	o.addFlags(command)
	return command
}

// subjectOf picks id or, for want of one, the task or space that the operation is about.
func subjectOf(decl *op.Decl) *op.Field {
	in := decl.InputShape()
	if id := in.Field("id"); id != nil {
		return id
	}
	if task := in.Field("task_id"); task != nil && task.Rules.Own != "" {
		return task
	}
	if noun, _ := decl.Command(); noun == "spaces" {
		return in.Field(spaceField)
	}
	return nil
}

func (o *operation) checkArguments(command *cobra.Command, args []string) error {
	if extra := len(args) - 1; extra > 0 || extra == 0 && o.subject == nil {
		if last := args[extra]; last == "true" || last == "false" {
			return usagef("join %s to its flag with =, as in --flag=%[1]s", last)
		}
		return usagef("too many arguments; the usage is: %s", command.UseLine())
	}
	return nil
}

func (o *operation) run(command *cobra.Command, args []string) error {
	resolved, err := o.settings()
	if err != nil {
		return err
	}
	if o.field != "" && (o.json || o.follow || o.outputFile != "") {
		return usagef("--field cannot be combined with another form of output")
	}
	if err := checkFieldPath(o.decl.OutputShape(), o.field); err != nil {
		return err
	}
	if len(args) == 1 {
		o.texts.Add(o.subject.Name, args[0])
	}
	if err := o.chooseSpace(command.Flags().Changed("space"), resolved.Space); err != nil {
		return err
	}
	if err := o.gatherFields(); err != nil {
		return err
	}
	err = o.perform(command.Context(), resolved.client())
	if resolved.Token == "" && op.HasCode(err, op.CodeUnauthorized) {
		return op.Unauthorized("you are not signed in to " + resolved.URL)
	}
	return err
}

func (o *operation) perform(ctx context.Context, c *client.Client) error {
	if o.followable() && (o.follow || !o.json && o.field == "") {
		return o.printLog(ctx, c)
	}
	if o.all {
		return o.printAllPages(ctx, c)
	}
	reply, err := o.call(ctx, c)
	if err != nil {
		return err
	}
	if cursor := o.nextCursor(reply); cursor != "" {
		defer o.notef("There is more: add --all, or --cursor %s", cursor)
	}
	return o.printResult(reply)
}

// takesInstance reports whether leaving the space out would act on the whole instance.
func (o *operation) takesInstance() bool {
	return o.decl.Access.Level == op.EitherLevel && o.decl.Access.Via == nil
}

// leadsToItsSpace reports whether the call names a row by an id, from which the server finds the space.
func (o *operation) leadsToItsSpace() bool {
	via := o.decl.Access.Via
	return via != nil && (!o.texts.Has(via.Field) || op.Ref(o.texts.Get(via.Field)).ID() != 0)
}

// chooseSpace sends the default space only where one is needed: an id that leads to its own space
// must work whatever the default is.
func (o *operation) chooseSpace(flagged bool, space string) error {
	// An operation on the instance is in no space, unless it names a pool.
	needed := !o.leadsToItsSpace() && (o.decl.Access.Level != op.InstanceLevel || o.texts.Has("pool_id"))
	switch {
	case o.decl.InputShape().Field(spaceField) == nil:
	case flagged && o.space == "":
		return usagef("--space is empty")
	case flagged && o.instance:
		return usagef("give --space or --instance, not both")
	case flagged, needed && space != "" && !o.instance && !o.texts.Has(spaceField):
		o.texts.Add(spaceField, space)
	case o.takesInstance() && !o.instance && !o.texts.Has(spaceField):
		o.notef("No space is named, so this is for the whole instance.")
	}
	return nil
}

func (o *operation) call(ctx context.Context, c *client.Client) (json.RawMessage, error) {
	input, err := o.decl.Encode(o.texts)
	if err != nil {
		return nil, err
	}
	if limit := o.decl.RequestLimit(); int64(len(input)) > limit {
		return nil, op.TooLarge(limit)
	}
	return client.Insist(ctx, client.Persistence{For: patience()}, func(ctx context.Context) (json.RawMessage, error) {
		return c.Raw(ctx, o.decl.Name, input)
	})
}

// patience is how long to retry a server that does not answer. A person wants to hear at once; a
// lease's work must ride out a restart, or the restart would fail it.
func patience() time.Duration {
	if os.Getenv("CADENCE_LEASE_ID") != "" {
		return 10 * time.Minute
	}
	return time.Second
}

func (o *operation) paged() bool {
	return o.decl.InputShape().Field(cursorField) != nil && o.decl.OutputShape().Field("next_cursor") != nil &&
		!o.followable()
}

// nextCursor gives the cursor to tell a person of, if there is one.
func (o *operation) nextCursor(reply []byte) string {
	if o.json || o.decl.OutputShape().Field("next_cursor") == nil {
		return ""
	}
	var page op.List[struct{}]
	_ = json.Unmarshal(reply, &page) // What is not a page has no cursor.
	return op.Value(page.NextCursor)
}

// printAllPages joins a list's pages into one. Any other result is printed page by page.
func (o *operation) printAllPages(ctx context.Context, c *client.Client) error {
	if limit := o.decl.InputShape().Field("limit"); limit != nil && limit.Rules.Max != nil && !o.texts.Has("limit") {
		o.texts.Set("limit", number(*limit.Rules.Max))
	}
	isList := o.decl.OutputShape().Field("items") != nil
	var whole op.List[json.RawMessage]
	for {
		reply, err := o.call(ctx, c)
		if err != nil {
			return err
		}
		var page op.List[json.RawMessage]
		if err := json.Unmarshal(reply, &page); err != nil {
			return err
		}
		whole.Items = append(whole.Items, page.Items...)
		if !isList {
			if err := o.printResult(reply); err != nil || page.NextCursor == nil {
				return err
			}
		}
		if page.NextCursor == nil {
			break
		}
		o.texts.Set(cursorField, *page.NextCursor)
	}
	reply, err := op.Marshal(whole)
	if err != nil {
		return err
	}
	return o.printResult(reply)
}

func (o *operation) argumentName() string {
	if o.subject.Name == "id" {
		return "ID"
	}
	noun, _, _ := strings.Cut(o.subject.Name, "_")
	return strings.ToUpper(noun)
}

func (o *operation) argumentUsage() string {
	switch {
	case o.subject == nil:
		return ""
	case o.subject.Rules.Required:
		return " " + o.argumentName()
	default:
		return " [" + o.argumentName() + "]"
	}
}
