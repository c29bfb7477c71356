package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"cadence/api/op"
	"cadence/api/web/ui"
)

// flow is a workflow with all that decides how tasks move through it.
type flow struct {
	*visit
	workflow op.Workflow
	rules    []op.StageRule
	limits   []op.WIPConstraint
	findings []op.Finding
	checks   []op.Check
	roster   roster
}

func loadFlow(v *visit) flow {
	f := flow{visit: v, workflow: v.ask(op.WorkflowsGet, v.byID()), checks: v.askAll(op.ChecksList, op.SpacePage{})}
	v.here = f.boardURL()
	return f
}

func stagesPage(v *visit) (string, templ.Component) {
	f := loadFlow(v)
	own := op.WorkflowPage{WorkflowID: op.ID(f.workflow.ID)}
	f.rules, f.limits = v.askAll(op.StageRulesList, op.StageRuleFilter{WorkflowPage: own}), v.askAll(op.WIPConstraintsList, own)
	f.findings, f.roster = v.ask(op.WorkflowsLint, v.byID()).Items, rosterOf(v)
	return f.workflow.Name + " stages", stagesView(f)
}

func workflowSettingsPage(v *visit) (string, templ.Component) {
	f := loadFlow(v)
	attempt := *v
	repository := (&attempt).ask(op.RepositoriesGet, op.RepositoryRef{WorkflowID: op.ID(f.workflow.ID)})
	if refusal := op.AsError(attempt.err); refusal == nil || refusal.Status != http.StatusNotFound {
		v.err = attempt.err
	}
	return f.workflow.Name + " settings", workflowSettingsView(f, repository)
}

func (f flow) boardURL() string { return f.path("boards", f.workflow.Key) }

// rulesAt lists a stage's rules in the order in which a task meets them.
func (f flow) rulesAt(stage op.Stage) []op.StageRule {
	rules := where(f.rules, func(r op.StageRule) bool { return r.StageID == stage.ID })
	slices.SortStableFunc(rules, func(a, b op.StageRule) int { return cmp.Compare(f.gloss(a).step, f.gloss(b).step) })
	return rules
}

// findingsAt lists the findings about a stage or, for zero, about the whole workflow.
func (f flow) findingsAt(stageID int64) []op.Finding {
	return where(f.findings, func(finding op.Finding) bool { return op.Value(finding.StageID) == stageID })
}

func (f flow) everyStage() []ui.Option {
	return ui.Options(f.workflow.Stages, func(s op.Stage) ui.Option { return ui.Option{Value: string(op.ID(s.ID)), Label: s.Name} })
}

// ruleGloss is a rule in the page's words: a sentence that ends in a name, and a phrase for the diagram.
type ruleGloss struct {
	step                    int
	icon, lead, name, brief string
}

var (
	predicateLeads  = map[op.Predicate]string{op.AllPassed: "When all checks pass", op.AnyFailed: "When a check fails", op.NoneRequired: "When work ends with no checks"}
	predicateBriefs = map[op.Predicate]string{op.AllPassed: "all passed", op.AnyFailed: "any failed", op.NoneRequired: "no checks"}
)

func (f flow) gloss(r op.StageRule) ruleGloss {
	check := find(f.checks, func(c op.Check) bool { return c.Code == op.Value(r.CheckCode) }).Name
	pool, predicate, resolution := f.roster.poolName(r.PoolID), op.Value(r.Predicate), string(op.Value(r.Resolution))
	switch action := op.Value(r.Action); {
	case op.Value(r.Mode) == op.CheckRequire:
		return ruleGloss{1, "lock", "To enter, a task must have passed", check, "Needs " + check}
	case action == op.ActionResolve:
		return ruleGloss{2, "done", "Resolve the task as", resolution, ui.Sentence(resolution)}
	case action == op.ActionUnresolve:
		return ruleGloss{2, "stage", "Reopen the task", "", "Reopens"}
	case r.Kind == op.RuleCheck:
		return ruleGloss{3, "pending", "Ask for the check", check, check}
	case op.Value(r.Target) == op.TargetParent:
		return ruleGloss{4, "fleet", "Lease the task's parent to", pool, pool + " (parent)"}
	case r.Kind == op.RuleAssignment:
		return ruleGloss{4, "fleet", "Lease the task to", pool, pool}
	case action == op.ActionHold:
		return ruleGloss{5, "pause", predicateLeads[predicate] + ", hold the task", "", "Hold if " + predicateBriefs[predicate]}
	default:
		return ruleGloss{5, "flow", predicateLeads[predicate] + ", move to", f.stageByID(op.Value(r.ToStageID)).Name, predicateBriefs[predicate]}
	}
}

var parentScopes = map[op.ParentState]string{op.ParentNone: "no parent", op.ParentOpen: "an open parent", op.ParentResolved: "a resolved parent"}

// scopeTerms spells each condition of a scope.
func scopeTerms(scope op.RuleScope) (terms []string) {
	if scope.TaskType != "" {
		terms = append(terms, "type "+scope.TaskType)
	}
	if scope.Label != "" {
		terms = append(terms, "label "+scope.Label)
	}
	for _, key := range slices.Sorted(maps.Keys(scope.Properties)) {
		terms = append(terms, key+"="+scope.Properties[key])
	}
	if parent, narrows := parentScopes[scope.ParentState]; narrows {
		terms = append(terms, parent)
	}
	return terms
}
