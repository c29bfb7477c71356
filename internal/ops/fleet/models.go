package fleet

import (
	"context"
	"net/http"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
	"cadence/internal/rules/catalog"
)

// ListModels handles llm_models_list. Models have no ids, so its cursor is a position.
func ListModels(ctx context.Context, tx *engine.Tx, in op.ModelFilter) (op.List[op.LLMModel], error) {
	all, err := tx.Catalog(ctx)
	if err != nil {
		return op.List[op.LLMModel]{}, err
	}
	models, err := all.Models(in.Vendor)
	if err != nil {
		return op.List[op.LLMModel]{}, op.Invalid("vendor", "%v", err)
	}
	return paging.List(in.Page, func(w paging.Window) (positions []int64, _ error) {
		for i := w.After; i < int64(len(models)); i++ {
			positions = append(positions, i)
		}
		return positions, nil
	}, func(i int64) (int64, op.LLMModel) { return i + 1, modelView(models[i]) })
}

// SetModel handles llm_models_set.
func SetModel(ctx context.Context, tx *engine.Tx, in op.ModelSet) (op.LLMModel, error) {
	model := catalog.Model{
		Vendor: in.Vendor, Name: in.Model, Efforts: append([]string{}, in.Efforts...), DefaultEffort: in.DefaultEffort,
		Deprecated: in.Deprecated, Prices: catalog.Prices(in.Prices),
	}
	if err := catalog.Builtin().CheckModel(model); err != nil {
		return op.LLMModel{}, op.Refuse(http.StatusUnprocessableEntity, op.CodeInvalid, "%v", err)
	}
	return modelView(model), tx.DB.LLMModelSet(ctx, db.LLMModelSetParams{
		Vendor: model.Vendor, Model: model.Name, Efforts: model.Efforts, DefaultEffort: model.DefaultEffort, Deprecated: model.Deprecated,
		InputPrice: in.Prices.Input, OutputPrice: in.Prices.Output, CacheReadPrice: in.Prices.CacheRead, CacheWritePrice: in.Prices.CacheWrite,
	})
}

// DeleteModel handles llm_models_delete.
func DeleteModel(ctx context.Context, tx *engine.Tx, in op.ModelRef) (op.ModelDeleted, error) {
	rows, err := tx.DB.LLMModelDelete(ctx, in.Vendor, in.Model)
	if err != nil || rows > 0 {
		return op.ModelDeleted{ModelRef: in, Deleted: true}, err
	}
	if _, builtIn := catalog.Builtin().Model(in.Vendor, in.Model); builtIn {
		return op.ModelDeleted{}, op.Conflict("built_in", "model %s is built in and cannot be deleted; deprecate it with llm_models_set", in.Model)
	}
	return op.ModelDeleted{}, op.NotFound("model", in.Model)
}

func modelView(model catalog.Model) op.LLMModel {
	vendor, _ := catalog.Builtin().Vendor(model.Vendor) // CheckModel lets no model in without one.
	return op.LLMModel{
		Vendor: model.Vendor, VendorTitle: vendor.Title, Model: model.Name, Efforts: model.Efforts,
		DefaultEffort: op.Optional(model.DefaultEffort), Deprecated: model.Deprecated, Prices: op.ModelPrices(model.Prices),
	}
}
