package catalog

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const vendors = "anthropic, openai, google, eurouter, tensorx"

// fixture has models of its own, so that the tests outlive changes to the built-in ones.
func fixture() Catalog {
	return Catalog{vendors: Builtin().Vendors()}.With(
		Model{Vendor: "openai", Name: "wise", Efforts: []string{"low", "high"}},
		Model{Vendor: "openai", Name: "plain"},
		Model{Vendor: "openai", Name: "old", Deprecated: true},
		Model{Vendor: "eurouter", Name: "wise", Efforts: []string{"max"}},
	)
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		choice         Choice
		draft, publish string
	}{
		{Choice{"openai", "wise", "high"}, "", ""},
		{Choice{"openai", "plain", ""}, "", ""},
		{Choice{"eurouter", "wise", "max"}, "", ""},
		{
			Choice{"", "wise", ""},
			"Llm vendor must be chosen (defined: " + vendors + ")",
			"LLM vendor must be chosen (defined: " + vendors + ")",
		},
		{
			Choice{"acme", "wise", ""},
			`Llm vendor "acme" is not defined (defined: ` + vendors + ")",
			`LLM vendor "acme" is not defined (defined: ` + vendors + ")",
		},
		{
			Choice{"openai", "", ""},
			`Model "" is not defined for openai (defined: plain, wise)`,
			`model "" is not defined for openai (defined: plain, wise)`,
		},
		{Choice{"openai", "old", ""}, "", `model "old" is deprecated for openai (choose one of: plain, wise)`},
		{
			Choice{"openai", "wise", "max"},
			`Effort "max" is not an effort of "wise" (allowed: low, high)`,
			`effort "max" is not an effort of "wise" (allowed: low, high)`,
		},
		{
			Choice{"openai", "old", "low"},
			`Effort "low" can't be set: "old" defines no efforts`,
			`model "old" is deprecated for openai (choose one of: plain, wise); effort "low" can't be set: "old" defines no efforts`,
		},
		{
			Choice{"eurouter", "plain", "low"},
			`Model "plain" is not defined for eurouter (defined: wise); Effort "low" can't be set: "plain" has no defined efforts for eurouter`,
			`model "plain" is not defined for eurouter (defined: wise); effort "low" can't be set: "plain" has no defined efforts for eurouter`,
		},
		{
			Choice{"", "wise", "low"},
			"Llm vendor must be chosen (defined: " + vendors + `); Effort "low" can't be set: "wise" has no defined efforts for no vendor`,
			"LLM vendor must be chosen (defined: " + vendors + `); effort "low" can't be set: "wise" has no defined efforts for no vendor`,
		},
	} {
		assert.Equal(t, c.draft, text(fixture().CheckDraft(c.choice, nil)))
		assert.Equal(t, c.publish, text(fixture().CheckPublish(c.choice)))
		assert.NoError(t, fixture().CheckDraft(c.choice, &c.choice), "nothing changed")
	}
}

func TestAnEditChecksWhatItChanges(t *testing.T) {
	for _, c := range []struct {
		before, after Choice
		want          string
	}{
		{Choice{"", "gone", "low"}, Choice{"", "gone", ""}, ""},
		{Choice{"", "gone", ""}, Choice{"", "gone", "low"}, `Effort "low" can't be set: "gone" has no defined efforts for no vendor`},
		{Choice{"", "gone", ""}, Choice{"", "wise", ""}, "Llm vendor must be chosen (defined: " + vendors + ")"},
		{Choice{"openai", "plain", ""}, Choice{"eurouter", "plain", ""}, `Model "plain" is not defined for eurouter (defined: wise)`},
		{Choice{"openai", "wise", "low"}, Choice{"eurouter", "wise", "low"}, `Effort "low" is not an effort of "wise" (allowed: max)`},
		{Choice{"openai", "wise", "low"}, Choice{"openai", "plain", "low"}, `Effort "low" can't be set: "plain" defines no efforts`},
	} {
		assert.Equal(t, c.want, text(fixture().CheckDraft(c.after, &c.before)))
	}
}

func TestOverlayAddsAndReplacesInACopy(t *testing.T) {
	base := fixture()
	retired, added := Model{Vendor: "eurouter", Name: "wise", Deprecated: true}, Model{Vendor: "eurouter", Name: "new"}
	models, err := base.With(retired, added).Models("eurouter")
	require.NoError(t, err)
	assert.Equal(t, []Model{added, retired}, models)
	assert.Equal(t, fixture(), base)

	_, err = base.Models("acme")
	require.EqualError(t, err, `unknown vendor "acme" (known: `+vendors+")")
}

func TestCheckModel(t *testing.T) {
	for want, model := range map[string]Model{
		"unknown vendor":       {Vendor: "acme", Name: "m"},
		"model must be":        {Vendor: "openai", Name: "--help"},
		"each effort must be":  {Vendor: "openai", Name: "m", Efforts: []string{""}},
		"listed twice":         {Vendor: "openai", Name: "m", Efforts: []string{"low", "low"}},
		"default effort":       {Vendor: "openai", Name: "m", DefaultEffort: "low"},
		"must be zero or more": {Vendor: "openai", Name: "m", Prices: Prices{Output: new(-1.0)}},
	} {
		require.ErrorContains(t, fixture().CheckModel(model), want)
	}
}

func TestTheBuiltinCatalogueIsSound(t *testing.T) {
	c := Builtin()
	models, err := c.Models("")
	require.NoError(t, err)
	assert.True(t, slices.IsSortedFunc(models, compareModels))
	for _, model := range models {
		require.NoError(t, c.CheckModel(model), model.Name)
	}
	for _, vendor := range c.Vendors() {
		assert.NotEmpty(t, vendor.Title)
		assert.Regexp(t, "^https://", vendor.BaseURL)
		assert.NotEqual(t, "none", c.currentNames(vendor.Name))
	}
}
