package engine_test

import (
	"strings"
	"testing"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestSearchingAndPagingTasks(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	r.anotherSpace("WEB").at("todo")
	parent := r.at("todo", func(in *op.TaskCreate) { in.Title, in.Type = "Reach 100% of users", "bug" })
	held := r.at("build", childOf(parent), func(in *op.TaskCreate) { in.Description, in.Labels = `C:\temp is FULL`, []string{"disk"} })
	resolved, archived := r.NewTask("ops"), r.at("todo")
	r.hold(held, op.HoldBlocking)
	r.assign(held, r.builder)
	r.resolve(resolved, op.ResolutionCompleted)
	testkit.Do(r.Admin, op.TasksArchive, testkit.TaskRef(archived))

	for filter, want := range map[op.TaskFilter]string{
		{}: "OPS-3 OPS-2 OPS-1", {Archived: true}: "OPS-4", {WorkflowID: "dev"}: "OPS-2 OPS-1", {StageID: "todo"}: "OPS-1",
		{Held: new(true)}: "OPS-2", {Held: new(false)}: "OPS-3 OPS-1", {Resolved: new(true)}: "OPS-3",
		{ParentID: "OPS-1"}: "OPS-2", {Type: "bug"}: "OPS-1", {Label: "disk"}: "OPS-2", {Assignee: "pool:1"}: "OPS-2",
		{Q: "ops-3"}: "OPS-3", {Q: "full"}: "OPS-2", {Q: "%"}: "OPS-1", {Q: `\t`}: "OPS-2", {Q: "_"}: "", {Q: "full", Type: "bug"}: "",
	} {
		var keys []string
		for filter.Limit = 1; ; {
			page := testkit.Do(r.Admin, op.TasksList, filter)
			for _, task := range page.Items {
				keys = append(keys, task.Key)
			}
			if page.NextCursor == nil {
				break
			}
			filter.Cursor = *page.NextCursor
		}
		r.Equal(want, strings.Join(keys, " "), "%+v", filter)
	}
}
