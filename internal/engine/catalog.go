package engine

import (
	"context"

	"cadence/internal/rules/catalog"
)

// Catalog returns the built-in model catalogue, with the models that an instance admin has set.
func (tx *Tx) Catalog(ctx context.Context) (catalog.Catalog, error) {
	rows, err := tx.DB.LLMModelsList(ctx)
	models := make([]catalog.Model, len(rows))
	for i, row := range rows {
		models[i] = catalog.Model{
			Vendor: row.Vendor, Name: row.Model, Efforts: row.Efforts, DefaultEffort: row.DefaultEffort, Deprecated: row.Deprecated,
			Prices: catalog.Prices{
				Input: row.InputPrice, Output: row.OutputPrice, CacheRead: row.CacheReadPrice, CacheWrite: row.CacheWritePrice,
			},
		}
	}
	return catalog.Builtin().With(models...), err
}
