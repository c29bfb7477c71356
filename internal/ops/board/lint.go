package board

import (
	"context"
	"math"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules"
)

// Lint handles workflows_lint.
func Lint(ctx context.Context, tx *engine.Tx, in op.ByID) (list op.List[op.Finding], err error) {
	workflow, err := tx.Workflow(ctx, in.ID)
	if err != nil {
		return list, err
	}
	board := rules.Board{
		Pools: map[int64]rules.BoardPool{}, Checks: map[string]rules.BoardCheck{},
		Room: rules.Room{Space: rules.Ceiling{Limit: tx.Space.MaxMillicpus}, Instance: rules.Ceiling{Limit: tx.Engine.MaxMillicpus}},
	}
	for _, load := range []func(context.Context, *engine.Tx, int64, *rules.Board) error{loadStages, loadWIPs, loadSchedules} {
		if err := load(ctx, tx, workflow.ID, &board); err != nil {
			return list, err
		}
	}
	for _, finding := range board.Lint() {
		item := op.Finding{Code: finding.Code, Message: finding.Message, StageID: op.Optional(finding.StageID)}
		if finding.Fix != nil {
			item.Fix = new(finding.Fix.CommandLine(tx.Space.Key))
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

func loadStages(ctx context.Context, tx *engine.Tx, workflowID int64, board *rules.Board) error {
	ids, err := tx.DB.StageIDsIn(ctx, tx.Space.ID, &workflowID)
	if err != nil {
		return err
	}
	for _, id := range ids {
		stage, err := tx.Stage(ctx, nil, op.ID(id))
		if err != nil {
			return err
		}
		board.Stages = append(board.Stages, *stage)
		for _, rule := range stage.Rules {
			if rule.Kind == op.RuleAssignment {
				err = loadPool(ctx, tx, rule.PoolID, board)
			} else if rule.Mode == op.CheckCreate {
				var check db.Check
				check, err = tx.Check(ctx, op.Ref(rule.CheckCode))
				board.Checks[check.Code] = rules.BoardCheck{PeopleOnly: check.PeopleOnly, PoolIDs: check.PoolIDs}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func loadWIPs(ctx context.Context, tx *engine.Tx, workflowID int64, board *rules.Board) error {
	wips, err := tx.DB.WIPConstraintsOf(ctx, workflowID)
	for _, wip := range wips {
		board.WIPs = append(board.WIPs, rules.WIP{ID: wip.ID, Limit: wip.MaxTasks})
	}
	return err
}

func loadSchedules(ctx context.Context, tx *engine.Tx, workflowID int64, board *rules.Board) error {
	schedules, err := tx.DB.ScheduledRulesList(ctx, db.ScheduledRulesListParams{SpaceID: tx.Space.ID, MaxRows: math.MaxInt32})
	if err != nil {
		return err
	}
	for _, s := range schedules {
		subject := op.SubjectKind(op.Value(s.SubjectKind))
		covers := subject == op.SubjectSpace || subject == op.SubjectWorkflow && *s.SubjectID == workflowID
		if !covers || !s.Enabled || s.PoolID == nil {
			continue
		}
		board.Schedules = append(board.Schedules, rules.BoardSchedule{ID: s.ID, PoolID: *s.PoolID, Subject: subject})
		if err := loadPool(ctx, tx, *s.PoolID, board); err != nil {
			return err
		}
	}
	return nil
}

func loadPool(ctx context.Context, tx *engine.Tx, id int64, board *rules.Board) error {
	if _, loaded := board.Pools[id]; loaded {
		return nil
	}
	pool, err := tx.Pool(ctx, op.ID(id))
	if err != nil {
		return err
	}
	version, err := tx.DB.WorkerVersionGet(ctx, tx.Space.ID, pool.WorkerVersionID)
	if err != nil {
		return err
	}
	facts := rules.BoardPool{
		ID: id, Name: pool.Name, Size: pool.Size, Paused: pool.Paused, Archived: pool.ArchivedAt != nil,
		Millicpus: version.Millicpus, LeaseScopes: pool.LeaseScopes, RequiresCheck: op.Value(pool.RequiresCheck),
	}
	if vendor := version.Spec.LLMVendor; vendor != nil {
		if _, facts.LLMProblem, err = tx.CanServeLLM(ctx, *vendor, pool.Runtime); err != nil {
			return err
		}
	}
	board.Pools[id] = facts
	return nil
}
