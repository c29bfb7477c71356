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
	r.Admin.Do(op.TasksArchive, testkit.TaskRef(archived))

	for filter, want := range map[op.TaskFilter]string{
		{}: "OPS-3 OPS-2 OPS-1", {Archived: true}: "OPS-4", {WorkflowID: "dev"}: "OPS-2 OPS-1", {StageID: "todo"}: "OPS-1",
		{Held: new(true)}: "OPS-2", {Held: new(false)}: "OPS-3 OPS-1", {Resolved: new(true)}: "OPS-3",
		{ParentID: "OPS-1"}: "OPS-2", {Type: "bug"}: "OPS-1", {Label: "disk"}: "OPS-2", {Assignee: "pool:1"}: "OPS-2",
		{Q: "ops-3"}: "OPS-3", {Q: "full"}: "OPS-2", {Q: "%"}: "OPS-1", {Q: `\t`}: "OPS-2", {Q: "_"}: "", {Q: "full", Type: "bug"}: "",
	} {
		var keys []string
		for filter.Limit = 1; ; {
			page := r.Admin.Do(op.TasksList, filter)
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

func TestShortSearches(t *testing.T) {
	r := newRig(t)
	for _, title := range []string{"fix(UI): the exporter", "Rebuild in C++", "导出数据库的UI", "Да, 100%"} {
		r.at("todo", func(in *op.TaskCreate) { in.Title = title })
	}
	for q, want := range map[string]string{
		"ui": "OPS-3 OPS-1", "fi": "OPS-1", "rt": "", "port": "OPS-1", "c++": "OPS-2", "c+": "OPS-2", "c.": "", "++": "OPS-2",
		"数据": "OPS-3", "库": "OPS-3", "数库": "", "的ui": "OPS-3", "да": "OPS-4", "0%": "", "00%": "OPS-4", `c\`: "", "c[": "",
	} {
		var keys []string
		for _, task := range r.Admin.Do(op.TasksList, op.TaskFilter{Q: q}).Items {
			keys = append(keys, task.Key)
		}
		r.Equal(want, strings.Join(keys, " "), q)
	}
}
