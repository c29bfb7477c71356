package fleet

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

var workerVersions = lifecycle[op.VersionRef, op.VersionFields, op.WorkerVersion]{find: findWorkerVersion}

// CreateVersion handles worker_versions_create_draft.
func CreateVersion(ctx context.Context, tx *engine.Tx, in op.VersionCreate) (op.WorkerVersion, error) {
	worker, err := findWorker(ctx, tx, in.WorkerID)
	if err != nil {
		return op.WorkerVersion{}, err
	}
	v := &workerVersion{worker: worker}
	err = startDraft(ctx, tx, v, in.VersionFields, nil)
	return v.view(), err
}

// UpdateVersion handles worker_versions_update_draft.
func UpdateVersion(ctx context.Context, tx *engine.Tx, in op.VersionEdit) (op.WorkerVersion, error) {
	return workerVersions.edit(ctx, tx, in.VersionRef, in.VersionFields)
}

// ForkVersion handles worker_versions_fork.
func ForkVersion(ctx context.Context, tx *engine.Tx, in op.VersionEdit) (op.WorkerVersion, error) {
	return workerVersions.fork(ctx, tx, in.VersionRef, in.VersionFields)
}

// PublishVersion handles worker_versions_publish.
func PublishVersion(ctx context.Context, tx *engine.Tx, in op.VersionRef) (op.WorkerVersion, error) {
	return workerVersions.publish(ctx, tx, in)
}

// ArchiveVersion handles worker_versions_archive.
func ArchiveVersion(ctx context.Context, tx *engine.Tx, in op.VersionRef) (op.WorkerVersion, error) {
	return workerVersions.archive(ctx, tx, in)
}

// DiscardVersion handles worker_versions_discard.
func DiscardVersion(ctx context.Context, tx *engine.Tx, in op.VersionRef) (op.Deleted, error) {
	return workerVersions.discard(ctx, tx, in)
}

// GetVersion handles worker_versions_get.
func GetVersion(ctx context.Context, tx *engine.Tx, in op.VersionRef) (op.WorkerVersion, error) {
	return workerVersions.get(ctx, tx, in)
}

// ListVersions handles worker_versions_list.
func ListVersions(ctx context.Context, tx *engine.Tx, in op.VersionFilter) (op.List[op.WorkerVersion], error) {
	return paging.Heavy(in.Page, func(w paging.Window) (_ []db.WorkerVersionSizesRow, err error) {
		var worker db.Worker
		if in.WorkerID != "" {
			if worker, err = findWorker(ctx, tx, in.WorkerID); err != nil {
				return nil, err
			}
		}
		return tx.DB.Replanned().WorkerVersionSizes(ctx, db.WorkerVersionSizesParams{
			SpaceID: tx.Space.ID, WorkerID: worker.ID, State: string(in.State), BeforeID: w.Before(), MaxRows: w.Rows(),
		})
	}, func(ids []int64) ([]db.WorkerVersionsGetRow, error) {
		return tx.DB.WorkerVersionsGet(ctx, ids)
	}, func(r db.WorkerVersionsGetRow) op.WorkerVersion {
		return (&workerVersion{row: r.WorkerVersion, worker: r.Worker}).view()
	})
}

// NewestVersions gives the newest ready version of each worker that has one, by the worker's id.
func NewestVersions(ctx context.Context, tx *engine.Tx) (map[int64]op.WorkerVersion, error) {
	rows, err := tx.DB.WorkerVersionsNewestReady(ctx, tx.Space.ID)
	newest := map[int64]op.WorkerVersion{}
	for _, r := range rows {
		newest[r.Worker.ID] = (&workerVersion{row: r.WorkerVersion, worker: r.Worker}).view()
	}
	return newest, err
}

// workerVersion is a worker's version. Its row has no id until it is inserted.
type workerVersion struct {
	row    db.WorkerVersion
	worker db.Worker
}

func loadWorkerVersion(ctx context.Context, tx *engine.Tx, id int64) (*workerVersion, error) {
	row, err := tx.DB.WorkerVersionGet(ctx, tx.Space.ID, id)
	if err != nil {
		return nil, engine.OrNotFound(err, string(op.NounWorkerVersion), id)
	}
	worker, err := findWorker(ctx, tx, op.ID(row.WorkerID))
	return &workerVersion{row: row, worker: worker}, err
}

func findWorkerVersion(ctx context.Context, tx *engine.Tx, ref op.VersionRef) (version[op.VersionFields, op.WorkerVersion], error) {
	v, err := loadWorkerVersion(ctx, tx, ref.ID)
	if err == nil && !allows(ref.WorkerID, v.worker.ID, v.worker.Key) {
		err = op.NotFound(string(op.NounWorkerVersion), ref.ID)
	}
	return v, err
}

// allows reports whether an optional reference is left out, or is to this id or key.
func allows(ref op.Ref, id int64, key string) bool {
	return ref == "" || ref.ID() == id || string(ref) == key
}

func (v *workerVersion) String() string { return versionName(v.worker.Key, v.row.Number) }

func (v *workerVersion) identity() (int64, op.VersionState) { return v.row.ID, v.row.State }

func (v *workerVersion) view() op.WorkerVersion {
	return op.WorkerVersion{
		ID: v.row.ID, WorkerID: v.worker.ID, WorkerKey: v.worker.Key, Kind: v.worker.Kind, VersionSpec: v.row.Spec,
		Number: v.row.Number, State: v.row.State, ForkedFromID: v.row.ForkedFromID, CreatedAt: v.row.CreatedAt, PublishedAt: v.row.PublishedAt,
	}
}

func (v *workerVersion) apply(ctx context.Context, tx *engine.Tx, fields op.VersionFields) (err error) {
	before := &v.row.Spec
	if v.row.ID == 0 {
		before = nil
	}
	v.row.Spec, err = DraftSpec(ctx, tx, v.worker.Kind, before, fields)
	return err
}

func (v *workerVersion) checkPublishable(ctx context.Context, tx *engine.Tx) error {
	return checkPublishable(ctx, tx, v.worker.Kind, v.row.Spec)
}

func (v *workerVersion) checkUnused(ctx context.Context, tx *engine.Tx) error {
	pool, err := tx.DB.PoolPinningVersion(ctx, v.row.ID)
	if err := refuseIfFound(err, op.Conflict(codePinned, "%s is pinned by pool %s; repin the pool first", v, pool)); err != nil {
		return err
	}
	return refuseIfAtWork(ctx, tx, func(l db.WorkersAtWorkRow) bool { return l.WorkerVersionID == v.row.ID },
		op.Conflict(codeActiveLeases, "%s has active leases; drain them first", v))
}

func (v *workerVersion) insert(ctx context.Context, tx *engine.Tx, forkedFromID *int64) (err error) {
	spec := v.row.Spec
	v.row, err = tx.DB.WorkerVersionCreate(ctx, db.WorkerVersionCreateParams{
		SpaceID: tx.Space.ID, WorkerID: v.worker.ID, ForkedFromID: forkedFromID, CreatedAt: tx.Now,
		Spec: spec, ImageIDs: imageIDs(spec), SkillVersionIDs: spec.SkillVersionIDs, Millicpus: millicpus(spec),
	})
	return err
}

func (v *workerVersion) update(ctx context.Context, tx *engine.Tx) (err error) {
	spec := v.row.Spec
	v.row, err = tx.DB.WorkerVersionEdit(ctx, db.WorkerVersionEditParams{
		ID: v.row.ID, Spec: spec, ImageIDs: imageIDs(spec), SkillVersionIDs: spec.SkillVersionIDs, Millicpus: millicpus(spec),
	})
	return err
}

func (v *workerVersion) advance(ctx context.Context, tx *engine.Tx, to op.VersionState) (err error) {
	v.row, err = tx.DB.WorkerVersionAdvance(ctx, db.WorkerVersionAdvanceParams{ID: v.row.ID, State: to, Now: tx.Now})
	return err
}

func (v *workerVersion) remove(ctx context.Context, tx *engine.Tx) error {
	return tx.DB.WorkerVersionDelete(ctx, v.row.ID)
}

func imageIDs(spec op.VersionSpec) []int64 {
	ids := []int64{}
	if spec.ImageID != nil {
		ids = append(ids, *spec.ImageID)
	}
	for _, service := range spec.Services {
		ids = append(ids, service.ImageID.ID())
	}
	return ids
}

func millicpus(spec op.VersionSpec) int64 {
	total := spec.Size.Millicpus()
	for _, service := range spec.Services {
		total += service.Size.Millicpus()
	}
	return total
}
