package web

import (
	"cmp"
	"strings"

	"cadence/api/op"
	"cadence/api/web/ui"
)

// roster is a space's people and pools.
type roster []op.Assignee

func rosterOf(v *visit) roster { return v.ask(op.AssigneesList, op.InSpace{}).Items }

func isPool(actor string) bool { return strings.HasPrefix(actor, "pool:") }

// name says who an actor such as user:3 is. Someone who has left the space keeps only their number.
func (r roster) name(actor string) string {
	if actor == "system" {
		return "Cadence"
	}
	if actor == "github" {
		return "GitHub"
	}
	known := find(r, func(a op.Assignee) bool { return a.Actor == actor })
	return cmp.Or(known.Name, ui.Sentence(strings.Replace(actor, ":", " ", 1)))
}

// options offers nobody, then the people, then the pools. The present choice is among them even if it has left.
func (r roster) options(nobody, chosen string) []ui.Option {
	people, pools := []ui.Option{{Label: nobody}}, []ui.Option{}
	if chosen != "" && !find(r, func(a op.Assignee) bool { return a.Actor == chosen }).Active {
		people = append(people, ui.Option{Value: chosen, Label: r.name(chosen)})
	}
	for _, a := range r {
		if a.Active && isPool(a.Actor) {
			pools = append(pools, ui.Option{Value: a.Actor, Label: a.Name, Group: "Pools"})
		} else if a.Active {
			people = append(people, ui.Option{Value: a.Actor, Label: a.Name, Group: "People"})
		}
	}
	return append(people, pools...)
}

// pools offers the pools by id.
func (r roster) pools() (options []ui.Option) {
	for _, a := range r {
		if a.Active && isPool(a.Actor) {
			options = append(options, ui.Option{Value: strings.TrimPrefix(a.Actor, "pool:"), Label: a.Name})
		}
	}
	return options
}

// stageOptions offers the stages that can be entered, and the one that is chosen.
func stageOptions(workflow op.Workflow, chosenID int64) (options []ui.Option) {
	for _, stage := range workflow.Stages {
		if stage.ArchivedAt == nil || stage.ID == chosenID {
			options = append(options, ui.Option{Value: string(op.ID(stage.ID)), Label: stage.Name})
		}
	}
	return options
}
