package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/rules/catalog"
)

var (
	workerSize  = op.Size{CPU: 1, Memory: "2Gi"}
	sidecarSize = op.Size{CPU: 0.5, Memory: "512Mi"}
)

// DraftSpec returns the spec that fields make of an earlier one, or of nothing, as it would be
// stored. It writes nothing. It checks only what fields give, so that a version whose credential or
// model has since gone can still be forked, and mended a field at a time.
func DraftSpec(ctx context.Context, tx *engine.Tx, kind op.WorkerKind, before *op.VersionSpec, fields op.VersionFields) (op.VersionSpec, error) {
	rule := refuseForeign
	if fields.ForeignUnpermitted {
		rule = foreignUnpermitted
	} else if before == nil {
		rule = dropForeign
	}
	spec := overlay(op.Value(before), fields)
	if err := keepOwnFields(&spec, kind, rule); err != nil {
		return spec, err
	}
	fillDefaults(&spec, kind)
	if err := resolveImages(ctx, tx, &spec, fields); err != nil {
		return spec, err
	}

	check := specCheck{tx: tx}
	if kind == op.Agent {
		var chosen *catalog.Choice
		if before != nil {
			chosen = new(choiceOf(*before))
		}
		check.model(ctx, func(models catalog.Catalog) error { return models.CheckDraft(choiceOf(spec), chosen) })
	}
	check.parts(ctx, op.VersionSpec{
		Size: spec.Size, Env: ifGiven(fields.Env, spec.Env), Services: ifGiven(fields.Services, spec.Services),
		MCPServers: spec.MCPServers, SkillVersionIDs: ifGiven(fields.SkillVersionIDs, spec.SkillVersionIDs),
		Output: ifGiven(fields.Output, spec.Output),
	})
	return spec, check.result()
}

// checkPublishable checks a spec in full, and names all that is wrong with it.
func checkPublishable(ctx context.Context, tx *engine.Tx, kind op.WorkerKind, spec op.VersionSpec) error {
	check := specCheck{tx: tx}
	if kind == op.Runner && spec.Command == nil {
		check.add("command", "command is required to publish a Runner version")
	}
	if kind == op.Agent {
		if spec.InitialPrompt == nil {
			check.add("initial_prompt", "initial_prompt is required to publish an Agent version")
		}
		check.model(ctx, func(models catalog.Catalog) error { return models.CheckPublish(choiceOf(spec)) })
	}
	check.parts(ctx, spec)
	return check.result()
}

func ifGiven[Given, T any](given *Given, value T) (none T) {
	if given == nil {
		return none
	}
	return value
}

func choiceOf(spec op.VersionSpec) catalog.Choice {
	return catalog.Choice{Vendor: op.Value(spec.LLMVendor), Model: op.Value(spec.Model), Effort: op.Value(spec.Effort)}
}

// overlay sets every given field but the image, which has to be looked up.
func overlay(spec op.VersionSpec, fields op.VersionFields) op.VersionSpec {
	op.Apply(&spec.Env, fields.Env)
	op.Apply(&spec.Size, fields.Size)
	op.Apply(&spec.Services, fields.Services)
	op.Apply(&spec.Hooks, fields.Hooks)
	op.Apply(&spec.MCPServers, fields.MCPServers)
	op.Apply(&spec.SkillVersionIDs, fields.SkillVersionIDs)
	applyText(&spec.Command, fields.Command)
	applyText(&spec.InitialPrompt, fields.InitialPrompt)
	applyText(&spec.SystemPrompt, fields.SystemPrompt)
	applyText(&spec.LLMVendor, fields.LLMVendor)
	applyText(&spec.Model, fields.Model)
	applyText(&spec.Effort, fields.Effort)
	fields.SystemPromptMode.Apply(&spec.SystemPromptMode)
	spec.Input = cmp.Or(fields.Input, spec.Input)
	spec.Output = cmp.Or(fields.Output, spec.Output)
	spec.Services = slices.Clone(spec.Services) // Its entries are about to be filled in.
	return spec
}

// fillDefaults stores the defaults, so that a published version does not change if they do.
func fillDefaults(spec *op.VersionSpec, kind op.WorkerKind) {
	spec.Size = sizeOr(spec.Size, workerSize)
	for i, service := range spec.Services {
		spec.Services[i].Size = sizeOr(service.Size, sidecarSize)
	}
	if spec.SkillVersionIDs == nil {
		spec.SkillVersionIDs = []int64{}
	}
	if kind == op.Classifier {
		spec.Input = cmp.Or(spec.Input, &op.ClassifierInput{})
		spec.Output = cmp.Or(spec.Output, &op.ClassifierOutput{})
	}
}

func sizeOr(size, fallback op.Size) op.Size {
	return op.Size{CPU: cmp.Or(size.CPU, fallback.CPU), Memory: cmp.Or(size.Memory, fallback.Memory)}
}

// resolveImages puts ids in place of names, which can change.
func resolveImages(ctx context.Context, tx *engine.Tx, spec *op.VersionSpec, fields op.VersionFields) error {
	if fields.ImageID.Given {
		spec.ImageID = nil
	}
	if ref := op.Value(fields.ImageID.Value); ref != "" {
		image, err := findImage(ctx, tx, ref)
		if err != nil {
			return badReference(err, "image_id")
		}
		spec.ImageID = &image.ID
	}
	for i, service := range op.Value(fields.Services) {
		image, err := findImage(ctx, tx, service.ImageID)
		if err != nil {
			return badReference(err, fmt.Sprintf("services[%d].image_id", i))
		}
		spec.Services[i].ImageID = op.ID(image.ID)
	}
	return nil
}
