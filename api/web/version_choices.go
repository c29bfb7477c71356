package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/api/web/ui"
)

const (
	notDefined   = "not defined"
	defaultImage = "The default image"
)

// catalogues hold what a worker version can refer to.
type catalogues struct {
	models modelCatalogue
	images []op.Image
	skills []op.AgentSkillVersion
}

func loadCatalogues(v *visit) catalogues {
	return catalogues{
		v.askAll(op.LLMModelsList, op.ModelFilter{}), v.askAll(op.ImagesList, op.SpacePage{}),
		v.askAll(op.AgentSkillVersionsList, op.SkillVersionFilter{}),
	}
}

func (c catalogues) imageRef(id int64) string {
	return cmp.Or(find(c.images, func(image op.Image) bool { return image.ID == id }).Ref, defaultImage)
}

func (c catalogues) imageOptions(none string) []ui.Option {
	return append([]ui.Option{{Label: none}}, ui.Options(c.images, func(image op.Image) ui.Option {
		if image.Deprecated {
			image.Name += " (deprecated)"
		}
		return ui.Option{Value: fmt.Sprint(image.ID), Label: image.Name}
	})...)
}

func (c catalogues) skillName(id int64) string {
	skill := find(c.skills, func(s op.AgentSkillVersion) bool { return s.ID == id })
	if skill.State == op.VersionArchived {
		return versionName(skill.AgentSkillKey, skill.Number) + " (archived)"
	}
	return versionName(skill.AgentSkillKey, skill.Number)
}

// skillOptions offers the ready skill versions, and the chosen one.
func (c catalogues) skillOptions(chosenID int64) []ui.Option {
	offered := where(c.skills, func(s op.AgentSkillVersion) bool { return s.State == op.VersionReady || s.ID == chosenID })
	slices.SortStableFunc(offered, func(a, b op.AgentSkillVersion) int { return strings.Compare(a.AgentSkillKey, b.AgentSkillKey) })
	return ui.Options(offered, func(s op.AgentSkillVersion) ui.Option {
		return ui.Option{Value: fmt.Sprint(s.ID), Label: c.skillName(s.ID)}
	})
}

// modelCatalogue is every model, by vendor.
type modelCatalogue []op.LLMModel

func (c modelCatalogue) named(vendor, model string) op.LLMModel {
	return find(c, func(m op.LLMModel) bool { return m.Vendor == vendor && m.Model == model })
}

func (c modelCatalogue) vendorTitle(vendor string) string {
	return cmp.Or(find(c, func(m op.LLMModel) bool { return m.Vendor == vendor }).VendorTitle, vendor, "None")
}

func (c modelCatalogue) vendors() []ui.Option {
	return slices.Compact(ui.Options(c, func(m op.LLMModel) ui.Option { return ui.Option{Value: m.Vendor, Label: m.VendorTitle} }))
}

func defaultEffort(model op.LLMModel) string {
	if model.DefaultEffort == nil {
		return "Model default"
	}
	return "Model default (" + *model.DefaultEffort + ")"
}

// selects makes the vendor, model and effort fields. Whatever the draft has now stays on offer, so
// that saving the form changes only what the person changed.
func (c modelCatalogue) selects(draft op.VersionSpec) []ui.Control {
	vendor, model, effort := op.Value(draft.LLMVendor), op.Value(draft.Model), op.Value(draft.Effort)
	vendors := ui.Including(c.vendors(), vendor, notDefined)
	if vendor == "" {
		vendors = append([]ui.Option{{Label: "Choose a vendor"}}, vendors...)
	}

	models, efforts := map[string][]ui.Option{}, map[string][]ui.Option{}
	for _, m := range c {
		if !m.Deprecated {
			models[m.Vendor] = append(models[m.Vendor], plainOption(m.Model))
		}
		efforts[m.Vendor+" "+m.Model] = effortOptions(m)
	}
	current, mark := c.named(vendor, model), notDefined
	if current.Deprecated {
		mark = "deprecated"
	}
	models[vendor] = ui.Including(models[vendor], model, mark)
	if model == "" {
		models[vendor] = append([]ui.Option{{Label: "Choose a model"}}, models[vendor]...)
	}
	efforts[vendor+" "+model] = ui.Including(effortOptions(current), effort, notDefined)

	return []ui.Control{
		ui.Field("llm_vendor", "LLM vendor").Value(vendor).Choose(vendors...),
		following(ui.Field("model", "Model").Value(model), "llm_vendor", vendor, models),
		following(ui.Field("effort", "Effort").Value(effort), "llm_vendor model", vendor+" "+model, efforts),
	}
}

func plainOption(value string) ui.Option { return ui.Option{Value: value, Label: value} }

func effortOptions(model op.LLMModel) []ui.Option {
	return append([]ui.Option{{Label: defaultEffort(model)}}, ui.Options(model.Efforts, plainOption)...)
}

// following makes a select whose options are picked by the values of the leading fields.
func following(field ui.Control, leaders, values string, choices map[string][]ui.Option) ui.Control {
	encoded, _ := json.Marshal(choices) // Text always encodes.
	return field.Choose(choices[values]...).Attr("data-follows", leaders).Attr("data-choices", string(encoded))
}
