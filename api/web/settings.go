package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/api/web/ui"
)

// historyRows is how many deliveries, or queued matches, a page lists.
const historyRows = 25

// pageTab is one of the pages that share a title. Its path is relative to their common one.
type pageTab struct{ path, label string }

var (
	settingsTabs   = []pageTab{{"", "General"}, {"/members", "Members"}, {"/workflows", "Workflows"}, {"/checks", "Checks"}}
	automationTabs = []pageTab{{"", "Schedules"}, {"/inbound", "Inbound"}, {"/webhooks", "Webhooks"}, {"/github", "GitHub"}}
	workflowTabs   = []pageTab{{"/stages", "Stages and rules"}, {"/settings", "Settings"}}
)

// holds reports whether a path is the tab's page or one beneath it.
func (t pageTab) holds(base, path string) bool {
	return path == base+t.path || t.path != "" && strings.HasPrefix(path, base+t.path+"/")
}

// queried passes some of the URL's query on to an operation, which checks it.
func (v *visit) queried(names ...string) url.Values {
	params := url.Values{}
	for _, name := range names {
		if value := v.Query(name); value != "" {
			params.Set(name, value)
		}
	}
	return params
}

// stageByID looks through all the space's workflows.
func (v *visit) stageByID(id int64) op.Stage {
	for _, workflow := range v.workflows {
		if stage := find(workflow.Stages, func(s op.Stage) bool { return s.ID == id }); stage.ID != 0 {
			return stage
		}
	}
	return op.Stage{Name: "a deleted stage"}
}

func (v *visit) stageNames(ids []int64) string {
	return listOf(ids, func(id int64) string { return v.stageByID(id).Name })
}

func (v *visit) workflowName(id int64) string {
	if workflow := find(v.workflows, func(w op.Workflow) bool { return w.ID == id }); workflow.ID != 0 {
		return workflow.Name
	}
	return "a deleted workflow"
}

func (v *visit) workflowOptions() []ui.Option {
	return ui.Options(v.workflows, func(w op.Workflow) ui.Option { return ui.Option{Value: fmt.Sprint(w.ID), Label: w.Name} })
}

func (r roster) poolName(id *int64) string {
	if id == nil {
		return "a deleted pool"
	}
	return r.name(fmt.Sprint("pool:", *id))
}

// poolsWith offers the pools, and those already chosen even if they are archived, so that saving a form keeps them.
func (r roster) poolsWith(chosen ...int64) []ui.Option {
	options := r.pools()
	for _, id := range chosen {
		if value := fmt.Sprint(id); id != 0 && !slices.ContainsFunc(options, func(o ui.Option) bool { return o.Value == value }) {
			options = append(options, ui.Option{Value: value, Label: r.poolName(&id) + " (archived)"})
		}
	}
	return options
}

func (r roster) poolField(chosen *int64) ui.Control {
	options := r.poolsWith(op.Value(chosen))
	field := ui.Field("pool_id", "Pool").Choose(options...).Value(chosen)
	if len(options) == 0 {
		return field.Hint("This space has no pools yet. Create one first.")
	}
	return field
}

// labelledOptions makes options from values and labels in turn.
func labelledOptions(valuesAndLabels ...string) (options []ui.Option) {
	for pair := range slices.Chunk(valuesAndLabels, 2) {
		options = append(options, ui.Option{Value: pair[0], Label: pair[1]})
	}
	return options
}

func labelOf[T ~string](options []ui.Option, value T) string {
	return find(options, func(o ui.Option) bool { return o.Value == string(value) }).Label
}

// propertiesField edits a map as lines of key=value, or as JSON if lines would change what it holds.
func propertiesField(path string, properties map[string]string) ui.Control {
	field := ui.Field(path, "Properties").Lines(2)
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		value := properties[key]
		if strings.Contains(key, "=") || strings.ContainsAny(key+value, "\r\n") || strings.TrimSpace(key)+strings.TrimSpace(value) != key+value {
			encoded, _ := json.MarshalIndent(properties, "", "  ") // Text always encodes.
			return field.Value(string(encoded)).Attr("data-read", "json").Hint("As JSON.")
		}
		lines = append(lines, key+"="+value)
	}
	return field.Value(strings.Join(lines, "\n")).Placeholder("key=value, one to a line")
}
