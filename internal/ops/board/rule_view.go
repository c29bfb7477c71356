package board

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
)

func ruleView(row db.StageRulesListRow) op.StageRule {
	r := row.StageRule
	view := op.StageRule{
		ID: r.ID, StageID: r.StageID, StageKey: row.StageKey, Kind: r.Kind, Summary: ruleInWords(row) + scopeInWords(r.Scope), Scope: r.Scope,
		PoolID: r.PoolID, Target: r.Target, CheckCode: r.CheckCode, Mode: r.Mode, Predicate: r.Predicate, Action: r.Action,
		ToStageID: r.ToStageID, HoldReason: r.HoldReason, Resolution: r.Resolution, CreatedAt: r.CreatedAt,
	}
	if r.Kind == op.RuleSentinel {
		view.Position = &r.Position
	}
	return view
}

func ruleInWords(row db.StageRulesListRow) string {
	switch r := row.StageRule; {
	case r.Kind == op.RuleAssignment:
		return fmt.Sprintf("pool %s works the %s", *row.PoolName, *r.Target)
	case r.Kind == op.RuleCheck:
		return fmt.Sprintf("%s check %s on entry", *r.Mode, *r.CheckCode)
	case *r.Action == op.ActionTransition:
		return fmt.Sprintf("on %s, move to %s", *r.Predicate, *row.ToStageKey)
	case *r.Action == op.ActionHold:
		return fmt.Sprintf("on %s, hold", *r.Predicate)
	case *r.Action == op.ActionResolve:
		return fmt.Sprintf("resolve as %s on entry", op.Value(r.Resolution))
	default:
		return "unresolve on entry"
	}
}

func scopeInWords(scope op.RuleScope) string {
	var conditions []string
	add := func(name, value string) {
		if value != "" {
			conditions = append(conditions, name+" "+value)
		}
	}
	add("type", scope.TaskType)
	add("label", scope.Label)
	for _, key := range slices.Sorted(maps.Keys(scope.Properties)) {
		add("property", key+"="+scope.Properties[key])
	}
	add("parent", string(scope.ParentState))
	if len(conditions) == 0 {
		return ""
	}
	return " (only " + strings.Join(conditions, ", ") + ")"
}
