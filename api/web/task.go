package web

import (
	"fmt"
	"slices"

	"github.com/a-h/templ"

	"cadence/api/op"
	"cadence/api/web/ui"
)

const recentLeases = 10

// drawer is all that is shown of one task.
type drawer struct {
	*visit
	task   op.Task
	parent op.Task
	// closeURL is the page beneath.
	closeURL     string
	workflow     op.Workflow
	roster       roster
	github       op.GitHubLink
	reasons      []op.Reason
	checks       []op.Check
	results      []op.CheckResult
	dependencies []op.Dependency
	children     op.List[op.Task]
	attachments  []op.Attachment
	leases       []op.Lease
	leaseCosts   map[int64]op.Spending
	cost         op.Spending
	questions    []op.Question
	activity     []moment
	// abridged says that activity leaves some moments out.
	abridged bool
}

func taskPage(v *visit) (string, templ.Component) {
	d := loadDrawer(v, v.pathRef())
	b := loadBoard(v, op.ID(d.task.WorkflowID))
	b.openKey, d.closeURL = d.task.Key, v.withQuery(b.url(), "history", "")
	return d.task.Key + " " + d.task.Title, templ.Join(boardView(b), drawerView(d))
}

func loadDrawer(v *visit, ref op.Ref) drawer {
	self, parts := op.TaskRef{ID: ref}, op.TaskPage{TaskID: ref}
	d := drawer{
		visit: v, task: v.ask(op.TasksGet, self), roster: rosterOf(v),
		reasons:      v.ask(op.TasksExplain, self).Reasons,
		github:       v.ask(op.TasksGitHub, self),
		checks:       v.askAll(op.ChecksList, op.SpacePage{}),
		results:      v.askAll(op.CheckResultsList, parts),
		dependencies: v.askAll(op.DependenciesList, parts),
		attachments:  v.askAll(op.AttachmentsList, parts),
		children:     v.ask(op.TasksList, op.TaskFilter{ParentID: ref}),
		leases:       v.ask(op.LeasesList, op.LeaseFilter{TaskID: ref, Limit: recentLeases}).Items,
	}
	d.leaseCosts = map[int64]op.Spending{}
	for _, lease := range d.leases {
		d.leaseCosts[lease.ID] = leaseCost(v, lease)
	}
	if len(d.leases) > 0 {
		d.cost = v.ask(op.UsageGet, op.SpendingQuery{TaskID: ref})
		d.questions = v.askAll(op.QuestionsList, op.QuestionFilter{TaskID: ref, Open: true})
	}
	d.workflow = find(v.workflows, func(w op.Workflow) bool { return w.ID == d.task.WorkflowID })
	if d.task.ParentID != nil {
		d.parent = v.ask(op.TasksGet, op.TaskRef{ID: op.ID(*d.task.ParentID)})
	}
	d.activity, d.abridged = activityOf(v, ref)
	return d
}

// do is an action on the task itself.
func (d drawer) do(decl *op.Decl, namesAndValues ...any) ui.Action {
	field := "id"
	if decl.InputShape().Field("task_id") != nil {
		field = "task_id"
	}
	return ui.Do(decl, append(namesAndValues, field, d.task.Key)...)
}

// mayDelete reports whether to offer the deletion of something that an actor added.
func (d drawer) mayDelete(by string) bool {
	return d.space.Role == op.RoleAdmin || by == d.caller.Actor()
}

// standing heads the reasons.
func (d drawer) standing() (ui.Tone, string) {
	switch {
	case d.task.ArchivedAt != nil:
		return ui.Plain, "Archived"
	case d.task.Resolution != nil:
		return ui.Good, "Resolved as " + string(*d.task.Resolution)
	case d.task.Hold.Is(op.CauseQuestion):
		return ui.Warn, "A worker needs your answer"
	case d.task.Hold.Blocks():
		tone, _ := holdLook(*d.task.Hold)
		return tone, "Why is this not moving?"
	case slices.ContainsFunc(d.reasons, func(r op.Reason) bool { return r.NeedsPerson }):
		return ui.Warn, "Why is this not moving?"
	default:
		return ui.Busy, "In hand: nobody needs to do anything"
	}
}

var fixLabels = map[string]string{
	op.TasksClearHold.Name: "Clear hold", op.TasksNudge.Name: "Nudge", op.TasksDispatchUnblock.Name: "Unblock the pool",
	op.TasksUnarchive.Name: "Unarchive", op.TasksUnresolve.Name: "Reopen", op.LeasesResume.Name: "Resume",
	op.DependenciesDelete.Name: "Stop waiting", op.StageRulesDelete.Name: "Delete the rule",
	op.SpacesUnarchive.Name: "Unarchive the space", op.StagesUnarchive.Name: "Unarchive the stage",
	op.WorkflowsUpdate.Name: "Turn auto-advance on", op.TasksResolve.Name: "Resolve", op.PoolsUnarchive.Name: "Unarchive the pool",
}

// fixLabel says what a suggested action does.
func fixLabel(fix op.Action) string {
	switch args := fix.Args; {
	case fixLabels[fix.Operation] != "":
		return fixLabels[fix.Operation]
	case fix.Operation == op.CheckResultsSet.Name:
		return "Pass " + args["code"]
	case args["to_stage_id"] != "":
		return "Move to " + args["to_stage_id"]
	case args["paused"] != "":
		return "Resume the pool"
	case args["size"] != "":
		return "Grow the pool to " + args["size"]
	case args["limit"] != "":
		return "Raise the limit to " + args["limit"]
	case args["max_vcpus"] != "":
		return "Raise the ceiling to " + args["max_vcpus"] + " vCPU"
	default:
		return ui.Words(fix.Operation)
	}
}

// asksForAnswer reports whether a reason's fix needs a person's words, which the question's own box collects.
func asksForAnswer(reason op.Reason) bool {
	return reason.Action != nil && reason.Action.Operation == op.TasksAnswer.Name
}

func (d drawer) isApproval(code string) bool {
	return find(d.checks, func(c op.Check) bool { return c.Code == code }).PeopleOnly
}

func byteSize(size int64) string {
	switch {
	case size < 1<<10:
		return fmt.Sprint(size, " B")
	case size < 1<<20:
		return fmt.Sprint(size>>10, " KiB")
	default:
		return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20))
	}
}
