package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Choice is what an agent version says about its model. An empty field is unset.
type Choice struct {
	Vendor, Model, Effort string
}

// occasion is all that differs between a draft's refusals and publishing's.
type occasion struct {
	vendor, model, effort string // what each field is called
	refusesDeprecated     bool
}

var (
	drafting   = occasion{"Llm vendor", "Model", "Effort", false}
	publishing = occasion{"LLM vendor", "model", "effort", true}
)

// CheckDraft refuses what a draft cannot choose. Previous is the choice before the edit, or that of
// the version being forked, and nil for a draft made from scratch. Only what changed is checked, so
// a draft whose model has left the catalogue can still be edited.
func (c Catalog) CheckDraft(choice Choice, previous *Choice) error {
	var modelProblem, effortProblem string
	if previous == nil || choice.Vendor != previous.Vendor || choice.Model != previous.Model {
		modelProblem = c.modelProblem(choice, drafting)
	}
	if previous == nil || choice != *previous {
		effortProblem = c.effortProblem(choice, drafting)
	}
	return refusal(modelProblem, effortProblem)
}

// CheckPublish refuses a choice that cannot be published, naming everything that is wrong with it.
func (c Catalog) CheckPublish(choice Choice) error {
	return refusal(c.modelProblem(choice, publishing), c.effortProblem(choice, publishing))
}

func refusal(problems ...string) error {
	problems = slices.DeleteFunc(problems, func(problem string) bool { return problem == "" })
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "; "))
}

func (c Catalog) modelProblem(choice Choice, on occasion) string {
	_, unknownVendor := c.Vendor(choice.Vendor)
	model, defined := c.Model(choice.Vendor, choice.Model)
	switch {
	case choice.Vendor == "":
		return fmt.Sprintf("%s must be chosen (defined: %s)", on.vendor, c.vendorNames())
	case unknownVendor != nil:
		return fmt.Sprintf("%s %q is not defined (defined: %s)", on.vendor, choice.Vendor, c.vendorNames())
	case !defined:
		return fmt.Sprintf("%s %q is not defined for %s (defined: %s)", on.model, choice.Model, choice.Vendor, c.currentNames(choice.Vendor))
	case model.Deprecated && on.refusesDeprecated:
		return fmt.Sprintf("%s %q is deprecated for %s (choose one of: %s)", on.model, choice.Model, choice.Vendor, c.currentNames(choice.Vendor))
	default:
		return ""
	}
}

func (c Catalog) effortProblem(choice Choice, on occasion) string {
	model, defined := c.Model(choice.Vendor, choice.Model)
	effort := fmt.Sprintf("%s %q", on.effort, choice.Effort)
	switch {
	case choice.Effort == "" || slices.Contains(model.Efforts, choice.Effort):
		return ""
	case !defined:
		return fmt.Sprintf("%s can't be set: %q has no defined efforts for %s", effort, choice.Model, cmp.Or(choice.Vendor, "no vendor"))
	case len(model.Efforts) == 0:
		return fmt.Sprintf("%s can't be set: %q defines no efforts", effort, choice.Model)
	default:
		return fmt.Sprintf("%s is not an effort of %q (allowed: %s)", effort, choice.Model, strings.Join(model.Efforts, ", "))
	}
}

func (c Catalog) vendorNames() string {
	names := make([]string, len(c.vendors))
	for i, vendor := range c.vendors {
		names[i] = vendor.Name
	}
	return strings.Join(names, ", ")
}

// currentNames lists a vendor's models that are not deprecated.
func (c Catalog) currentNames(vendor string) string {
	var names []string
	for _, model := range c.models {
		if model.Vendor == vendor && !model.Deprecated {
			names = append(names, model.Name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
