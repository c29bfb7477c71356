package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
	"cadence/internal/rules"
)

// CreatePool handles pools_create.
func CreatePool(ctx context.Context, tx *engine.Tx, in op.PoolCreate) (op.Pool, error) {
	kind := op.PoolKind(in.Kind)
	if kind != "" && !slices.Contains(kind.Values(), kind) {
		return op.Pool{}, refuseField("invalid_kind", "kind", "kind must be AgentPool, RunnerPool or ClassifierPool")
	}
	v, err := pinnable(ctx, tx, in.WorkerVersionID, kind)
	if err != nil {
		return op.Pool{}, err
	}
	pool := db.Pool{LeaseScopes: []op.LeaseScope{op.ScopeTask}}
	if in.Name == nil {
		if pool.Name, err = freeName(ctx, tx, v.worker.Key); err != nil {
			return op.Pool{}, err
		}
	}
	if err := configure(ctx, tx, &pool, in.PoolSettings); err != nil {
		return op.Pool{}, err
	}
	id, err := tx.DB.PoolCreate(ctx, db.PoolCreateParams{
		SpaceID: tx.Space.ID, Name: pool.Name, WorkerKind: v.worker.Kind, WorkerVersionID: v.row.ID,
		Runtime: cmp.Or(in.Runtime, op.RuntimeContainer), Size: in.Size, Debug: pool.Debug,
		MaxLifetimeSeconds: pool.MaxLifetimeSeconds, LeaseScopes: pool.LeaseScopes, RequiresCheck: pool.RequiresCheck, CreatedAt: tx.Now,
		LeaseBudgetMicroUSD: pool.LeaseBudgetMicroUSD, WaitForLLMToken: pool.WaitForLLMToken,
	})
	if err != nil {
		return op.Pool{}, orNameTaken(err, pool.Name)
	}
	return showPool(ctx, tx, id)
}

// GetPool handles pools_get.
func GetPool(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Pool, error) {
	pool, err := tx.Pool(ctx, in.ID)
	if err != nil {
		return op.Pool{}, err
	}
	return showPool(ctx, tx, pool.ID)
}

// ListPools handles pools_list.
func ListPools(ctx context.Context, tx *engine.Tx, in op.PoolFilter) (op.List[op.Pool], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.PoolViewsRow, error) {
		return tx.DB.PoolViews(ctx, db.PoolViewsParams{
			SpaceID: tx.Space.ID, Archived: in.Archived, AfterID: w.After, MaxRows: w.Rows(), MaxQueued: op.MaxQueuedCount,
		})
	}, func(row db.PoolViewsRow) (int64, op.Pool) { return row.Pool.ID, poolView(row) })
}

// UpdatePool handles pools_update.
func UpdatePool(ctx context.Context, tx *engine.Tx, in op.PoolUpdate) (op.Pool, error) {
	return changePool(ctx, tx, in.ID, func(pool *db.Pool) error {
		if in.WorkerVersionID != nil {
			if _, err := pinnable(ctx, tx, *in.WorkerVersionID, pool.WorkerKind.PoolKind()); err != nil {
				return err
			}
			pool.WorkerVersionID = *in.WorkerVersionID
		}
		if in.Paused != nil {
			// It is now a person's choice, which resuming the whole space must leave alone.
			pool.Paused, pool.PausedByStop = *in.Paused, false
		}
		op.Apply(&pool.Size, in.Size)
		return configure(ctx, tx, pool, in.PoolSettings)
	})
}

// RepinPool handles pools_repin.
func RepinPool(ctx context.Context, tx *engine.Tx, in op.PoolRepin) (op.Pool, error) {
	return UpdatePool(ctx, tx, op.PoolUpdate{ByID: in.ByID, WorkerVersionID: &in.WorkerVersionID})
}

// ArchivePool handles pools_archive.
func ArchivePool(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Pool, error) {
	return changePool(ctx, tx, in.ID, func(pool *db.Pool) error {
		pool.ArchivedAt = cmp.Or(pool.ArchivedAt, &tx.Now)
		return refuseIfAtWork(ctx, tx, func(l db.WorkersAtWorkRow) bool { return l.PoolID == pool.ID },
			op.Conflict(codeActiveLeases, "pool has in-flight leases; pause and drain before retiring"))
	})
}

// UnarchivePool handles pools_unarchive.
func UnarchivePool(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Pool, error) {
	return changePool(ctx, tx, in.ID, func(pool *db.Pool) error {
		pool.ArchivedAt = nil
		return nil
	})
}

// DeletePool handles pools_delete.
func DeletePool(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	pool, err := tx.Pool(ctx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	leased, err := tx.DB.PoolHasLeases(ctx, pool.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	if leased {
		return op.Deleted{}, op.Conflict(codeLeaseHistory, "pool has lease history and cannot be deleted; archive it instead")
	}
	err = tx.DB.PoolDelete(ctx, pool.ID)
	const foreignKeyViolation = "23503"
	if breach, ok := errors.AsType[*pgconn.PgError](err); ok && breach.Code == foreignKeyViolation {
		err = op.Conflict(codeInUse, "pool is named by one of the space's %s; delete that first", strings.ReplaceAll(breach.TableName, "_", " "))
	}
	if err != nil {
		return op.Deleted{}, err
	}
	return deleted(pool.ID), tx.PoolChanged(ctx, pool.ID)
}

// changePool edits the pool that ref names, does what follows, and shows the pool as it then stands.
func changePool(ctx context.Context, tx *engine.Tx, ref op.Ref, edit func(*db.Pool) error) (op.Pool, error) {
	pool, err := tx.Pool(ctx, ref)
	if err != nil {
		return op.Pool{}, err
	}
	wasArchived := pool.ArchivedAt != nil
	if err := edit(&pool); err != nil {
		return op.Pool{}, err
	}
	err = tx.DB.PoolSave(ctx, db.PoolSaveParams{
		ID: pool.ID, Name: pool.Name, WorkerVersionID: pool.WorkerVersionID, Size: pool.Size, Paused: pool.Paused,
		PausedByStop: pool.PausedByStop, Debug: pool.Debug, MaxLifetimeSeconds: pool.MaxLifetimeSeconds,
		LeaseScopes: pool.LeaseScopes, RequiresCheck: pool.RequiresCheck, ArchivedAt: pool.ArchivedAt,
		LeaseBudgetMicroUSD: pool.LeaseBudgetMicroUSD, WaitForLLMToken: pool.WaitForLLMToken,
	})
	if err != nil {
		return op.Pool{}, orNameTaken(err, pool.Name)
	}
	if err := tx.PoolChanged(ctx, pool.ID); err != nil {
		return op.Pool{}, err
	}
	if isArchived := pool.ArchivedAt != nil; isArchived != wasArchived {
		if err := reviewStaffedStages(ctx, tx, pool.ID); err != nil {
			return op.Pool{}, err
		}
	}
	if err := tx.Settle(ctx); err != nil {
		return op.Pool{}, err
	}
	return showPool(ctx, tx, pool.ID)
}

func reviewStaffedStages(ctx context.Context, tx *engine.Tx, poolID int64) error {
	stageIDs, err := tx.DB.PoolStageIDs(ctx, tx.Space.ID, poolID)
	if err != nil {
		return err
	}
	return tx.StagesChanged(ctx, stageIDs...)
}

// pinnable returns the version if a pool of that kind can pin it. An empty kind takes any.
func pinnable(ctx context.Context, tx *engine.Tx, id int64, kind op.PoolKind) (*workerVersion, error) {
	const field = "worker_version_id"
	v, err := loadWorkerVersion(ctx, tx, id)
	switch {
	case op.HasCode(err, op.CodeNotFound):
		return nil, refuseField("unknown_worker_version_id", field, "unknown worker_version_id")
	case err != nil:
		return nil, err
	case kind != "" && kind != v.worker.Kind.PoolKind():
		return nil, op.Invalid(field, "%s: %s is %s's, which this %s cannot run", field, v, withArticle(v.worker.Kind), kind)
	case v.row.State != op.VersionReady:
		return nil, op.Invalid(field, "%s: %s is %s, and a pool can pin only a ready version", field, v, v.row.State)
	default:
		return v, nil
	}
}

func configure(ctx context.Context, tx *engine.Tx, pool *db.Pool, settings op.PoolSettings) error {
	op.Apply(&pool.Name, settings.Name)
	if op.Ref(pool.Name).ID() != 0 {
		return op.Invalid("name", "name must not be a number, which would be taken for an id")
	}
	op.Apply(&pool.Debug, settings.Debug)
	op.Apply(&pool.LeaseScopes, settings.LeaseScopes)
	settings.MaxLifetimeSeconds.Apply(&pool.MaxLifetimeSeconds)
	op.Apply(&pool.WaitForLLMToken, settings.WaitForLLMToken)
	if settings.LeaseBudgetUSD.Given {
		pool.LeaseBudgetMicroUSD = rules.LimitFromUSD(settings.LeaseBudgetUSD.Value)
	}
	if settings.RequiresCheck.Given {
		pool.RequiresCheck = nil
	}
	if ref := op.Value(settings.RequiresCheck.Value); ref != "" {
		check, err := tx.Check(ctx, ref)
		pool.RequiresCheck = &check.Code
		return badReference(err, "requires_check")
	}
	return nil
}

// freeName returns the first of key, key-2, key-3 and so on that no pool has.
func freeName(ctx context.Context, tx *engine.Tx, key string) (string, error) {
	taken, err := tx.DB.PoolNamesStartingWith(ctx, tx.Space.ID, key)
	name := key
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprint(key, "-", n)
	}
	return name, err
}

func orNameTaken(err error, name string) error {
	if db.Violates(err, "pools_name_unique") {
		return op.Conflict(codeTaken, "another pool, perhaps an archived one, is named %s", name)
	}
	return err
}

func refuseField(code, field, message string) *op.Error {
	return &op.Error{Status: http.StatusUnprocessableEntity, Code: code, Message: message, Fields: []string{field}}
}

func showPool(ctx context.Context, tx *engine.Tx, id int64) (op.Pool, error) {
	rows, err := tx.DB.PoolViews(ctx, db.PoolViewsParams{SpaceID: tx.Space.ID, ID: id, AfterID: id - 1, MaxRows: 1, MaxQueued: op.MaxQueuedCount})
	if len(rows) == 0 {
		return op.Pool{}, cmp.Or[error](err, op.NotFound("pool", id))
	}
	return poolView(rows[0]), nil
}

func poolView(row db.PoolViewsRow) op.Pool {
	p := row.Pool
	return op.Pool{
		ID: p.ID, Name: p.Name, Kind: p.WorkerKind.PoolKind(), Runtime: p.Runtime,
		Worker:          op.Named{ID: row.WorkerID, Key: row.WorkerKey, Name: row.WorkerName},
		WorkerVersionID: p.WorkerVersionID, VersionNumber: row.VersionNumber,
		Size: p.Size, InUse: row.InUse, Queued: row.Queued, Paused: p.Paused, Debug: p.Debug,
		MaxLifetimeSeconds: p.MaxLifetimeSeconds, LeaseScopes: p.LeaseScopes, RequiresCheck: p.RequiresCheck,
		LeaseBudgetUSD: rules.LimitInUSD(p.LeaseBudgetMicroUSD), WaitForLLMToken: p.WaitForLLMToken,
		CreatedAt: p.CreatedAt, ArchivedAt: p.ArchivedAt,
	}
}
