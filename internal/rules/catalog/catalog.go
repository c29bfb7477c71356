// Package catalog lists the LLM vendors and models that an agent version can choose, and decides
// which choices are refused. The text of every error is meant for the person who made the choice.
package catalog

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"

	"go.yaml.in/yaml/v4"
)

// Vendor is a company that sells models.
type Vendor struct {
	Name    string `yaml:"name"`
	Title   string `yaml:"title"`
	BaseURL string `yaml:"base_url"`
}

// Model is identified by its vendor and name together.
type Model struct {
	Vendor string `yaml:"vendor"`
	// Name is the string that the vendor's API expects.
	Name    string   `yaml:"model"`
	Efforts []string `yaml:"efforts"`
	// DefaultEffort is empty if the model documents none.
	DefaultEffort string `yaml:"default_effort"`
	Deprecated    bool   `yaml:"deprecated"`
	Prices        Prices `yaml:"prices"`
}

// Prices are US dollars per million tokens. Nil is unknown, which is not free.
type Prices struct {
	Input      *float64 `yaml:"input"`
	Output     *float64 `yaml:"output"`
	CacheRead  *float64 `yaml:"cache_read"`
	CacheWrite *float64 `yaml:"cache_write"`
}

// Catalog is an immutable set of vendors and models. The models that it returns share their
// efforts and prices with it, and must not be modified.
type Catalog struct {
	vendors []Vendor
	models  []Model // sorted by vendor and then name
}

//go:embed catalog.yaml
var builtinFile []byte

var builtin = sync.OnceValue(func() Catalog {
	var file struct {
		Vendors []Vendor `yaml:"vendors"`
		Models  []Model  `yaml:"models"`
	}
	if err := yaml.Load(builtinFile, &file, yaml.WithKnownFields()); err != nil {
		panic(fmt.Errorf("read the built-in model catalogue: %w", err))
	}
	return Catalog{vendors: file.Vendors}.With(file.Models...)
})

// Builtin returns the catalogue that ships with Cadence.
func Builtin() Catalog { return builtin() }

// With returns a catalogue in which each of the models, which CheckModel has accepted, is added or
// replaces the one of the same vendor and name.
func (c Catalog) With(models ...Model) Catalog {
	c.models = slices.Clone(c.models)
	for _, model := range models {
		if i, found := slices.BinarySearchFunc(c.models, model, compareModels); found {
			c.models[i] = model
		} else {
			c.models = slices.Insert(c.models, i, model)
		}
	}
	return c
}

func compareModels(a, b Model) int {
	return cmp.Or(cmp.Compare(a.Vendor, b.Vendor), cmp.Compare(a.Name, b.Name))
}

// Vendors returns the vendors in the order in which they are offered.
func (c Catalog) Vendors() []Vendor { return slices.Clone(c.vendors) }

// Vendor finds a vendor, or refuses an unknown one.
func (c Catalog) Vendor(name string) (Vendor, error) {
	for _, vendor := range c.vendors {
		if vendor.Name == name {
			return vendor, nil
		}
	}
	return Vendor{}, fmt.Errorf("unknown vendor %q (known: %s)", name, c.vendorNames())
}

// Models returns a vendor's models, or all models if vendor is empty, sorted by vendor and then
// name. Deprecated ones are included. It refuses an unknown vendor.
func (c Catalog) Models(vendor string) ([]Model, error) {
	if vendor == "" {
		return slices.Clone(c.models), nil
	}
	if _, err := c.Vendor(vendor); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(c.models), func(m Model) bool { return m.Vendor != vendor }), nil
}

// Model finds a model.
func (c Catalog) Model(vendor, name string) (Model, bool) {
	if i, found := slices.BinarySearchFunc(c.models, Model{Vendor: vendor, Name: name}, compareModels); found {
		return c.models[i], true
	}
	return Model{}, false
}

// Model names and efforts end up as arguments of an agent's command, so none looks like a flag.
var isName = regexp.MustCompile(`^[A-Za-z0-9@][\w./:@+\[\]-]{0,199}$`).MatchString

const nameRule = "must be 1 to 200 letters, digits or _ . / : @ + [ ] -, starting with a letter, a digit or @"

// CheckModel refuses a definition that must not be given to With.
func (c Catalog) CheckModel(model Model) error {
	if _, err := c.Vendor(model.Vendor); err != nil {
		return err
	}
	if !isName(model.Name) {
		return errors.New("model " + nameRule)
	}
	for i, effort := range model.Efforts {
		if !isName(effort) {
			return errors.New("each effort " + nameRule)
		}
		if slices.Contains(model.Efforts[:i], effort) {
			return fmt.Errorf("effort %q is listed twice", effort)
		}
	}
	if model.DefaultEffort != "" && !slices.Contains(model.Efforts, model.DefaultEffort) {
		return fmt.Errorf("default effort %q is not one of the model's efforts", model.DefaultEffort)
	}
	for _, price := range []*float64{model.Prices.Input, model.Prices.Output, model.Prices.CacheRead, model.Prices.CacheWrite} {
		if price != nil && (*price < 0 || math.IsNaN(*price) || math.IsInf(*price, 0)) {
			return errors.New("a price must be zero or more")
		}
	}
	return nil
}
