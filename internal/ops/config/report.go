package config

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cadence/api/op"
	"cadence/api/op/spacefile"
)

// parts holds the text of each thing in a file, by a name such as "pool builders".
type parts = spacefile.Map[string]

func partsOf(file spacefile.File) (all parts) {
	all.Add(partName("space", file.Space.Key), ownText("", file.Space))
	for _, entry := range file.Workflows {
		workflow := entry.Value
		stages, repository := workflow.Stages, workflow.Repository
		workflow.Stages, workflow.Repository, workflow.GitHub = nil, nil, nil
		var order []string
		for _, stage := range stages {
			order = append(order, stage.Key)
		}
		all.Add(partName(nounWorkflow, entry.Key), ownText(entry.Key, workflow)+"stages: ["+strings.Join(order, ", ")+"]\n")
		if repository != nil {
			all.Add(partName("repository of workflow", entry.Key), ownText("", *repository))
		}
		if github := entry.Value.GitHub; github != nil {
			all.Add(partName("GitHub connection of workflow", entry.Key), ownText("", *github))
		}
		addParts(&all, nounStage, entry.Key+"/", stages)
	}
	addParts(&all, nounCheck, "", file.Checks)
	addParts(&all, nounPool, "", file.Pools)
	addParts(&all, nounWorker, "", file.Workers)
	addParts(&all, nounSkill, "", file.Skills)
	addParts(&all, nounImage, "", file.Images)
	addParts(&all, nounSchedule, "", file.Schedules)
	for _, entry := range file.Inbound {
		all.Add(partName(nounSource, entry.Key), ownText(entry.Key, spacefile.Source{Scheme: entry.Value.Scheme}))
		addParts(&all, nounInboundRule, "", entry.Value.Rules)
	}
	addParts(&all, nounWebhook, "", file.Webhooks)
	return all
}

func addParts[T any](all *parts, noun, prefix string, entries spacefile.Map[T]) {
	for _, entry := range entries {
		all.Add(partName(noun, prefix+entry.Key), ownText(entry.Key, entry.Value))
	}
}

func ownText[T any](key string, value T) string {
	return strings.TrimPrefix(spacefile.Write(key, value), "{}\n")
}

// report lists the differences, and what the space still has that the file does not.
func (a *applier) report(before, after parts) {
	was, is, listed := index(before), index(after), index(partsOf(a.file))
	for i, part := range after {
		old, existed := was[part.Key]
		change := op.Change{Action: op.ChangeUpdate, What: part.Key, Note: op.Optional(a.notes[part.Key])}
		if !existed {
			change.Action = op.ChangeCreate
		}
		changed := !existed || old != part.Value || change.Note != nil
		if changed {
			change.Diff = difference(old, part.Value)
			a.out.Changes = append(a.out.Changes, change)
		}
		// The first part is the space itself.
		if _, inFile := listed[part.Key]; i > 0 && existed && !inFile {
			a.out.Kept = append(a.out.Kept, op.Leftover{What: part.Key, Reason: op.Optional(a.unremovable[part.Key])})
		}
	}
	for _, part := range before {
		if _, remains := is[part.Key]; !remains {
			a.out.Changes = append(a.out.Changes, op.Change{
				Action: op.ChangeRemove, What: part.Key, Note: op.Optional(a.notes[part.Key]), Diff: difference(part.Value, ""),
			})
		}
	}
}

func index(all parts) map[string]string {
	texts := make(map[string]string, len(all))
	for _, part := range all {
		texts[part.Key] = part.Value
	}
	return texts
}

// difference is a unified diff without its headers, whose line numbers would match no file.
func difference(before, after string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(udiff.Unified("a", "b", before, after), "--- a\n+++ b\n")) {
		if !strings.HasPrefix(line, "@@") {
			lines = append(lines, line)
		} else if lines != nil {
			lines = append(lines, " …\n")
		}
	}
	return strings.Join(lines, "")
}
