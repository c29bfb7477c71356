package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cadence/api/op"
)

func versionName(key string, number int32) string { return fmt.Sprintf("%s v%d", key, number) }

// versionKind is what tells a worker's versions from a skill's. They have one life, and so one page.
type versionKind struct {
	// owners and versions are the segments of their paths.
	owners, versions                string
	publish, fork, archive, discard *op.Decl
	// onceReady says what publishing allows.
	onceReady string
}

var (
	ofWorker = versionKind{
		"workers", "versions", op.WorkerVersionsPublish.Decl, op.WorkerVersionsFork.Decl,
		op.WorkerVersionsArchive.Decl, op.WorkerVersionsDiscard.Decl, "a pool can pin it",
	}
	ofSkill = versionKind{
		"skills", "skill-versions", op.AgentSkillVersionsPublish.Decl, op.AgentSkillVersionsFork.Decl,
		op.AgentSkillVersionsArchive.Decl, op.AgentSkillVersionsDiscard.Decl, "an agent can carry it",
	}
)

// shownVersion is a version in words. Its page and the difference between two are both made from it.
type shownVersion struct {
	op.VersionLife
	id, ownerID int64
	ownerKey    string
	// facts take a line each, and texts a block each.
	facts, texts []versionPart
}

type versionPart struct{ label, text string }

// differences gives a unified diff of each part that is not as it was.
func (after shownVersion) differences(before shownVersion) (changed []versionPart) {
	olds := slices.Concat(before.facts, before.texts)
	for _, part := range slices.Concat(after.facts, after.texts) {
		old := find(olds, func(p versionPart) bool { return p.label == part.label })
		if patch := udiff.Unified("a", "b", wholeLines(old.text), wholeLines(part.text)); patch != "" {
			changed = append(changed, versionPart{part.label, patch})
		}
	}
	return changed
}

func wholeLines(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}

func showSkillVersion(s op.AgentSkillVersion) shownVersion {
	return shownVersion{
		VersionLife: s.VersionLife, id: s.ID, ownerID: s.AgentSkillID, ownerKey: s.AgentSkillKey,
		facts: []versionPart{{"When to use it", cmp.Or(op.Value(s.Description), "As the skill's description says")}},
		texts: []versionPart{{"Instructions", s.Content}},
	}
}

// show spells out a worker version, with names in place of ids.
func (c catalogues) show(w op.WorkerVersion) shownVersion {
	shown := shownVersion{VersionLife: w.VersionLife, id: w.ID, ownerID: w.WorkerID, ownerKey: w.WorkerKey}
	if w.Kind == op.Agent {
		shown.facts = []versionPart{
			{"Model", fmt.Sprintf("%s (vendor: %s)", cmp.Or(op.Value(w.Model), "None"), c.models.vendorTitle(op.Value(w.LLMVendor)))},
			{"Effort", cmp.Or(op.Value(w.Effort), defaultEffort(c.models.named(op.Value(w.LLMVendor), op.Value(w.Model))))},
			{"Skills", listOf(w.SkillVersionIDs, c.skillName)},
			{"Prompt mode", string(op.Value(w.SystemPromptMode))},
		}
	}
	shown.facts = append(shown.facts, versionPart{"Image", c.imageRef(op.Value(w.ImageID))}, versionPart{"Size", sizeWords(w.Size)})
	input, output := op.Value(w.Input), op.Value(w.Output)
	shown.texts = []versionPart{
		{"Initial prompt", op.Value(w.InitialPrompt)}, {"System prompt", op.Value(w.SystemPrompt)}, {"Command", op.Value(w.Command)},
		{"Attachments", joinEach(input.Attachments, "\n", func(a op.AttachmentName) string { return a.Name })},
		{"Questions", joinEach(input.Questions, "\n", indentedJSON)},
		{"Checks that it sets", pairLines(output.Checks)}, {"Properties that it sets", pairLines(output.Properties)},
		{"MCP servers", joinEach(w.MCPServers, "\n", mcpWords)},
		{"Environment", joinEach(w.Env, "\n", envWords)}, {"Sidecars", joinEach(w.Services, "\n", c.sidecarWords)},
		{"Up hook", w.Hooks.Up}, {"Run hook", w.Hooks.Run}, {"Down hook", w.Hooks.Down},
	}
	return shown
}

func pairLines(pairs map[string]string) string {
	return joinEach(slices.Sorted(maps.Keys(pairs)), "\n", func(key string) string { return key + ": " + pairs[key] })
}

func indentedJSON(document json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Indent(&text, document, "", "  ") // It was stored as JSON, or is empty.
	return text.String()
}

// outline puts the details that are not empty under a heading.
func outline(heading string, details ...string) string {
	details = where(details, func(detail string) bool { return detail != "" })
	return strings.ReplaceAll(strings.Join(append([]string{heading}, details...), "\n"), "\n", "\n  ")
}

func sizeWords(size op.Size) string { return fmt.Sprintf("%g vCPU, %s", size.CPU, size.Memory) }

func envWords(variable op.EnvVar) string {
	if variable.Source == op.EnvCredential {
		return variable.Name + " from the credential " + variable.Credential
	}
	return variable.Name + "=" + variable.Value
}

func mcpWords(server op.MCPServer) string {
	command := strings.TrimSpace(server.Command + " " + joinEach(server.Args, " ", strconv.Quote))
	return outline(server.Name, server.URL, pairLines(server.Headers), command)
}

func (c catalogues) sidecarWords(sidecar op.Service) string {
	return outline(sidecar.Name, c.imageRef(sidecar.ImageID.ID()), sizeWords(sidecar.Size), sidecar.Command, joinEach(sidecar.Env, "\n", envWords))
}
