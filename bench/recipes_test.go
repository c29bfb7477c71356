package bench

import (
	"slices"

	"cadence/api/op"
	"cadence/internal/testkit"
	"cadence/internal/testkit/samples"
)

// reversals pairs each operation with the one that undoes it, and that needs it done first.
var reversals = map[*op.Decl]*op.Decl{
	op.SpacesArchive.Decl: op.SpacesUnarchive.Decl, op.SpacesStop.Decl: op.SpacesResume.Decl,
	op.TasksArchive.Decl: op.TasksUnarchive.Decl, op.TasksResolve.Decl: op.TasksUnresolve.Decl, op.TasksSetHold.Decl: op.TasksClearHold.Decl,
	op.PoolsArchive.Decl: op.PoolsUnarchive.Decl, op.StagesArchive.Decl: op.StagesUnarchive.Decl,
	op.UsersDeactivate.Decl: op.UsersReactivate.Decl, op.MembersSet.Decl: op.MembersDelete.Decl,
	op.LeasesPause.Decl: op.LeasesResume.Decl, op.LLMModelsSet.Decl: op.LLMModelsDelete.Decl,
	op.RepositoriesSet.Decl: op.RepositoriesDelete.Decl, op.GitHubConnectionsSet.Decl: op.GitHubConnectionsDelete.Decl,
}

// consuming are the verbs whose call needs a new thing each time.
var consuming = []string{"delete", "discard", "revoke", "publish", "archive", "unarchive"}

// prepare sets the scene so that the operation will succeed. One that it knows nothing of is called
// on the furniture as it stands, and if that is refused the benchmark fails.
func (s *scene) prepare(decl *op.Decl) {
	e, noun := s.e, samples.NounOf(decl)
	_, verb := decl.Command()
	switch {
	case noun == "dependencies" && decl.Effect != op.Reads:
		s.IDs["blockers"] = e.NewTask("code").ID
	case noun == "github_connections":
		s.IDs["workflows"] = e.branched.WorkflowID
	case noun == "wip_constraints" && (verb == "create" || verb == "delete"):
		s.make("stages")
	case noun == "leases" && decl.Effect != op.Reads:
		s.lease(e.errands)
	}
	if slices.Contains(consuming, verb) && creatorOf(noun) != nil && noun != "tasks" && noun != "spaces" {
		s.make(noun)
	}
	for done, undoing := range reversals {
		switch decl {
		case done:
			s.later(undoing)
		case undoing:
			s.do(done)
		}
	}
	if forWorkers(decl) {
		s.prepareWorker(decl)
		s.caller = e.worker.Actor
	}

	switch decl {
	case op.AgentSkillVersionsArchive.Decl, op.WorkerVersionsArchive.Decl:
		s.do(op.Find(noun + "_publish"))
	case op.AgentSkillVersionsFork.Decl, op.WorkerVersionsFork.Decl:
		s.make(noun)
		s.do(op.Find(noun + "_publish"))
	case op.GitHubConnectionsGet.Decl, op.GitHubConnectionsSync.Decl:
		s.do(op.GitHubConnectionsSet.Decl)
		s.later(op.GitHubConnectionsDelete.Decl)
	case op.RepositoriesGet.Decl:
		s.IDs["workflows"] = e.branched.WorkflowID
	case op.InboundQueueRemove.Decl:
		s.Enqueue(e.Admin)
	case op.PasswordsSet.Decl:
		s.caller = e.User("")
	case op.PoolsAcquire.Decl:
		s.IDs["pools"] = e.errands.ID
		e.NewTask(e.errands.Name)
	case op.SpacesApply.Decl:
		s.Space = e.server.NewSpace(e.T).Space
	case op.TasksAnswer.Decl:
		s.lease(e.errands)
		s.do(op.LeaseAsk.Decl)
	case op.TasksBranch.Decl, op.TasksDiff.Decl:
		s.IDs["tasks"] = e.branched.ID
	case op.TasksClearHolds.Decl:
		s.do(op.TasksSetHold.Decl)
	case op.TasksDispatchPool.Decl:
		s.IDs["tasks"] = e.NewTask("code").ID
	case op.TasksTransfer.Decl, op.TasksTransition.Decl:
		s.afterwards = append(s.afterwards, s.returnTask)
	case op.WorkerVersionsRenderOutput.Decl:
		s.IDs["worker_versions"] = e.Classifier("judge").ID
	}
}

func (s *scene) prepareWorker(decl *op.Decl) {
	e := s.e
	switch decl {
	case op.LeaseClaim.Decl:
		e.NewTask(e.errands.Name)
		s.hold(e.Acquire(e.errands.ID))
	case op.LeaseCheckout.Decl, op.LeaseMerge.Decl:
		s.IDs["tasks"], s.IDs["pools"] = e.approvedBranch().ID, e.mergers.ID
		s.do(op.TasksDispatchPool.Decl)
		s.hold(e.Start(e.mergers.ID))
	case op.LeaseReportLLMToken.Decl:
		s.lease(e.agents)
		s.later(op.LLMTokensRelease.Decl)
	default:
		s.lease(e.errands)
	}
}

// returnTask takes the task back to its own workflow, and to a stage from which it can move on.
func (s *scene) returnTask() {
	task := s.e.Task(op.Task{ID: s.IDs["tasks"]})
	if task.WorkflowID == s.e.branched.WorkflowID {
		s.e.Admin.Do(op.TasksTransfer, op.TaskTransfer{TaskRef: testkit.TaskRef(task), WorkflowID: "dev", StageID: "review"})
	} else {
		s.e.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "review"})
	}
}

// particulars are the fields that a declaration cannot supply. Nil leaves one out.
func (s *scene) particulars(decl *op.Decl) samples.Object {
	e, name := s.e, samples.Key+s.Suffix
	switch decl {
	case op.CheckResultsSet.Decl:
		return samples.Object{"code": samples.Key}
	case op.GitHubConnectionsSet.Decl:
		return samples.Object{"repository": "example/app", "url": e.elsewhere, "credential": "github"}
	case op.InboundRulesCreate.Decl, op.InboundRulesUpdate.Decl:
		return samples.Object{"body": nil, "name": name, "enabled": decl == op.InboundRulesUpdate.Decl}
	case op.LeaseDefer.Decl:
		return samples.Object{"seconds": 600}
	case op.LeaseLog.Decl, op.LeaseTranscript.Decl:
		return samples.Object{"seq": 0}
	case op.LeaseReportUsage.Decl:
		return samples.Object{"input_tokens": 1000, "output_tokens": 100}
	case op.LLMModelsSet.Decl, op.LLMModelsDelete.Decl:
		return samples.Object{"model": samples.Key}
	case op.LLMProvidersRegister.Decl:
		return samples.Object{"vendor": "openai"}
	case op.PoolsCreate.Decl:
		return samples.Object{"name": name, "runtime": "external", "kind": "RunnerPool"}
	case op.PoolsUpdate.Decl:
		return samples.Object{"size": 1000 + e.serial}
	case op.RepositoriesSet.Decl:
		return samples.Object{"url": e.repository.Dir}
	case op.SpacesApply.Decl:
		return samples.Object{"yaml": e.configuration()}
	case op.StageRulesCreate.Decl:
		return samples.Object{"kind": "check", "check_code": samples.Key, "mode": "create", "scope": samples.Object{"label": name}}
	case op.TasksClearHolds.Decl:
		return samples.Object{"cause": string(op.CauseManual)}
	case op.TasksTransfer.Decl:
		return samples.Object{"workflow_id": "code"}
	case op.WebhooksCreate.Decl:
		return samples.Object{"url": e.elsewhere}
	case op.WorkerVersionsCreateDraft.Decl:
		return samples.Object{"llm_vendor": testkit.Vendor, "model": testkit.Model}
	case op.ChecksUpdate.Decl, op.SpacesUpdate.Decl, op.StagesUpdate.Decl, op.UsersUpdate.Decl, op.WebhooksUpdate.Decl,
		op.WorkflowsUpdate.Decl, op.ScheduledRulesUpdate.Decl, op.LLMTokensUpdate.Decl:
		return samples.Object{"name": name}
	case op.StageRulesUpdate.Decl:
		return samples.Object{"scope": samples.Object{"label": name}}
	case op.WIPConstraintsCreate.Decl, op.WIPConstraintsUpdate.Decl:
		return samples.Object{"limit": 100_000 + e.serial}
	default:
		return nil
	}
}
