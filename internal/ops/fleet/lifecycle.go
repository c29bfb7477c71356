package fleet

import (
	"context"
	"fmt"

	"cadence/api/op"
	"cadence/internal/engine"
)

// A version is a worker's or a skill's, and both live the same life:
//
//	draft -> ready -> archived
//
// Only a draft is edited or discarded. Any version can be forked into a new draft. Every step runs
// under the space's lock, as does whatever pins a version, so none of them can interleave.
type version[Fields, View any] interface {
	fmt.Stringer
	identity() (id int64, state op.VersionState)
	view() View

	// apply changes the version in memory, refusing what a draft cannot say.
	apply(ctx context.Context, tx *engine.Tx, fields Fields) error
	checkPublishable(ctx context.Context, tx *engine.Tx) error
	checkUnused(ctx context.Context, tx *engine.Tx) error

	// insert stores it as a new draft, which it then is.
	insert(ctx context.Context, tx *engine.Tx, forkedFromID *int64) error
	update(ctx context.Context, tx *engine.Tx) error
	advance(ctx context.Context, tx *engine.Tx, to op.VersionState) error
	remove(ctx context.Context, tx *engine.Tx) error
}

// lifecycle takes the versions that one kind of reference names through their steps.
type lifecycle[Ref, Fields, View any] struct {
	find func(context.Context, *engine.Tx, Ref) (version[Fields, View], error)
}

// step runs an act on the version that ref names, and shows the version as it then stands.
func (l lifecycle[Ref, Fields, View]) step(ctx context.Context, tx *engine.Tx, ref Ref, act func(version[Fields, View]) error) (none View, _ error) {
	v, err := l.find(ctx, tx, ref)
	if err != nil {
		return none, err
	}
	if err := act(v); err != nil {
		return none, err
	}
	return v.view(), nil
}

func (l lifecycle[Ref, Fields, View]) get(ctx context.Context, tx *engine.Tx, ref Ref) (View, error) {
	return l.step(ctx, tx, ref, func(version[Fields, View]) error { return nil })
}

func (l lifecycle[Ref, Fields, View]) edit(ctx context.Context, tx *engine.Tx, ref Ref, fields Fields) (View, error) {
	return l.step(ctx, tx, ref, func(v version[Fields, View]) error {
		if err := requireState(v, op.VersionDraft, "fork it and edit the fork"); err != nil {
			return err
		}
		if err := v.apply(ctx, tx, fields); err != nil {
			return err
		}
		return v.update(ctx, tx)
	})
}

func (l lifecycle[Ref, Fields, View]) fork(ctx context.Context, tx *engine.Tx, ref Ref, fields Fields) (View, error) {
	return l.step(ctx, tx, ref, func(v version[Fields, View]) error {
		id, _ := v.identity()
		return startDraft(ctx, tx, v, fields, &id)
	})
}

func (l lifecycle[Ref, Fields, View]) publish(ctx context.Context, tx *engine.Tx, ref Ref) (View, error) {
	return l.step(ctx, tx, ref, func(v version[Fields, View]) error {
		if err := requireState(v, op.VersionDraft, "only a draft can be published"); err != nil {
			return err
		}
		if err := v.checkPublishable(ctx, tx); err != nil {
			return err
		}
		return v.advance(ctx, tx, op.VersionReady)
	})
}

func (l lifecycle[Ref, Fields, View]) archive(ctx context.Context, tx *engine.Tx, ref Ref) (View, error) {
	return l.step(ctx, tx, ref, func(v version[Fields, View]) error {
		if err := requireState(v, op.VersionReady, "only a ready version can be archived"); err != nil {
			return err
		}
		if err := v.checkUnused(ctx, tx); err != nil {
			return err
		}
		return v.advance(ctx, tx, op.VersionArchived)
	})
}

func (l lifecycle[Ref, Fields, View]) discard(ctx context.Context, tx *engine.Tx, ref Ref) (op.Deleted, error) {
	v, err := l.find(ctx, tx, ref)
	if err != nil {
		return op.Deleted{}, err
	}
	if err := requireState(v, op.VersionDraft, "only a draft can be discarded; archive a ready one instead"); err != nil {
		return op.Deleted{}, err
	}
	id, _ := v.identity()
	return deleted(id), v.remove(ctx, tx)
}

// startDraft makes a new draft of a blank version, or of the one that is being forked.
func startDraft[Fields, View any](ctx context.Context, tx *engine.Tx, v version[Fields, View], fields Fields, forkedFromID *int64) error {
	if err := v.apply(ctx, tx, fields); err != nil {
		return err
	}
	return v.insert(ctx, tx, forkedFromID)
}

// requireState refuses with not_draft or not_ready.
func requireState[Fields, View any](v version[Fields, View], wanted op.VersionState, advice string) error {
	if _, state := v.identity(); state != wanted {
		return op.Conflict("not_"+string(wanted), "%s is %s, not %s: %s", v, state, wanted, advice)
	}
	return nil
}

func versionName(key string, number int32) string {
	return fmt.Sprintf("version %d of %s", number, key)
}
