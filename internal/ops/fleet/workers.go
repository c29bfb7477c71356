package fleet

import (
	"cmp"
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

func findWorker(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.Worker, error) {
	worker, err := tx.DB.WorkerFind(ctx, db.WorkerFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Key: string(ref)})
	return worker, engine.OrNotFound(err, "worker", ref)
}

func workerView(w db.Worker) op.Worker {
	return op.Worker{ID: w.ID, Key: w.Key, Kind: w.Kind, Name: w.Name, Description: w.Description, CreatedAt: w.CreatedAt}
}

// RegisterWorker handles workers_register.
func RegisterWorker(ctx context.Context, tx *engine.Tx, in op.WorkerRegister) (op.Worker, error) {
	worker, err := tx.DB.WorkerRegister(ctx, db.WorkerRegisterParams{
		SpaceID: tx.Space.ID, Kind: in.Kind, Key: in.Key, Name: in.Name, Description: unlessBlank(in.Description), CreatedAt: tx.Now,
	})
	return workerView(worker), err
}

// GetWorker handles workers_get.
func GetWorker(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Worker, error) {
	worker, err := findWorker(ctx, tx, in.ID)
	return workerView(worker), err
}

// ListWorkers handles workers_list.
func ListWorkers(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.Worker], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.Worker, error) {
		return tx.DB.WorkersList(ctx, db.WorkersListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(w db.Worker) (int64, op.Worker) { return w.ID, workerView(w) })
}

// UpdateWorker handles workers_update.
func UpdateWorker(ctx context.Context, tx *engine.Tx, in op.WorkerUpdate) (op.Worker, error) {
	worker, err := findWorker(ctx, tx, in.ID)
	if err != nil {
		return op.Worker{}, err
	}
	if key := cmp.Or(op.Value(in.Key), worker.Key); key != worker.Key {
		err := refuseIfAtWork(ctx, tx, func(l db.WorkersAtWorkRow) bool { return l.WorkerID == worker.ID },
			op.Conflict(codeActiveLeases, "worker has an active lease — drain or cancel before renaming"))
		if err != nil {
			return op.Worker{}, err
		}
		worker.Key = key
	}
	relabel(&worker.Name, &worker.Description, in.Relabel)
	err = tx.DB.WorkerSave(ctx, db.WorkerSaveParams{ID: worker.ID, Key: worker.Key, Name: worker.Name, Description: worker.Description})
	if db.Violates(err, "workers_key_unique") {
		err = op.Conflict(codeTaken, "another worker has the key %s", worker.Key)
	}
	return workerView(worker), err
}

// DeleteWorker handles workers_delete.
func DeleteWorker(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	worker, err := findWorker(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	leased, err := tx.DB.WorkerHasLeases(ctx, worker.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	if leased {
		return op.Deleted{}, op.Conflict(codeLeaseHistory, "worker has lease history and cannot be deleted")
	}
	pool, err := tx.DB.PoolPinningWorker(ctx, worker.ID)
	if err := refuseIfFound(err, op.Conflict(codePinned, "worker is pinned by pool %s; repin or delete the pool first", pool)); err != nil {
		return op.Deleted{}, err
	}
	return deleted(worker.ID), tx.DB.WorkerDelete(ctx, worker.ID)
}
