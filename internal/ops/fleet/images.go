package fleet

import (
	"context"
	_ "crypto/sha256" // A reference's digest is valid only if its hash is linked in.

	"github.com/distribution/reference"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// findImage takes an id, a ref, or a name that only one image has.
func findImage(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.Image, error) {
	images, err := tx.DB.ImagesCalled(ctx, db.ImagesCalledParams{SpaceID: tx.Space.ID, ID: ref.ID(), Text: string(ref)})
	switch {
	case err != nil:
		return db.Image{}, err
	case len(images) == 0:
		return db.Image{}, op.NotFound("image", ref)
	case len(images) > 1 && images[0].ID != ref.ID() && images[0].Ref != string(ref):
		return db.Image{}, op.Invalid("image_id", "more than one image is named %q: give the image's id or ref", ref)
	default:
		return images[0], nil
	}
}

func imageView(i db.Image) op.Image {
	return op.Image{ID: i.ID, Name: i.Name, Ref: i.Ref, Description: i.Description, Deprecated: i.Deprecated, CreatedAt: i.CreatedAt}
}

// RegisterImage handles images_register.
func RegisterImage(ctx context.Context, tx *engine.Tx, in op.ImageRegister) (op.Image, error) {
	if _, err := reference.ParseNormalizedNamed(in.Ref); err != nil {
		return op.Image{}, op.Invalid("ref", "ref must be an image reference, such as registry.example.com/tools:1.2 or tools@sha256:<digest>: %v", err)
	}
	image, err := tx.DB.ImageRegister(ctx, db.ImageRegisterParams{
		SpaceID: tx.Space.ID, Ref: in.Ref, Name: in.Name, Description: unlessBlank(in.Description), Deprecated: in.Deprecated, CreatedAt: tx.Now,
	})
	return imageView(image), err
}

// GetImage handles images_get.
func GetImage(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Image, error) {
	image, err := findImage(ctx, tx, in.ID)
	return imageView(image), err
}

// ListImages handles images_list.
func ListImages(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.Image], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.Image, error) {
		return tx.DB.ImagesList(ctx, db.ImagesListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
	}, func(i db.Image) (int64, op.Image) { return i.ID, imageView(i) })
}

// UpdateImage handles images_update.
func UpdateImage(ctx context.Context, tx *engine.Tx, in op.ImageUpdate) (op.Image, error) {
	image, err := findImage(ctx, tx, in.ID)
	if err != nil {
		return op.Image{}, err
	}
	relabel(&image.Name, &image.Description, in.Relabel)
	op.Apply(&image.Deprecated, in.Deprecated)
	err = tx.DB.ImageSave(ctx, db.ImageSaveParams{ID: image.ID, Name: image.Name, Description: image.Description, Deprecated: image.Deprecated})
	return imageView(image), err
}

// DeleteImage handles images_delete.
func DeleteImage(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	image, err := findImage(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	user, err := tx.DB.WorkerVersionUsingImage(ctx, image.ID)
	inUse := op.Conflict(codeInUse, "image is referenced by %s and cannot be deleted; deprecate it instead", versionName(user.Key, user.Number))
	if err := refuseIfFound(err, inUse); err != nil {
		return op.Deleted{}, err
	}
	return deleted(image.ID), tx.DB.ImageDelete(ctx, image.ID)
}
