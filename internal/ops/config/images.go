package config

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/fleet"
)

func (s *survey) readImages(ctx context.Context) error {
	images, err := fleet.ListImages(ctx, s.tx, everything)
	for _, view := range images.Items {
		// Two images can have one name, but never one ref.
		name := view.Name
		if s.id(nounImage, name) != 0 {
			name = view.Ref
		}
		s.remember(nounImage, name, view.ID)
		s.file.Images.Add(name, carried(spacefile.Image{}, view))
	}
	return err
}

func (a *applier) applyImages(ctx context.Context) error {
	for _, entry := range a.before.file.Images {
		a.imageRefs[entry.Key] = entry.Value.Ref
	}
	for i, entry := range a.file.Images {
		name, image, at := entry.Key, entry.Value, a.top.In("images", entry.Key)
		if first := a.listedImage(image.Ref); first < i {
			return at.Errorf("image %s has the same ref", a.file.Images[first].Key)
		}
		// A ref never changes, so the image that had this name gives it up. Old versions keep that image.
		if old := a.imageRefs[name]; old != "" && a.listedImage(old) < 0 {
			retired := op.ImageUpdate{ByID: byID(a.before.id(nounImage, name)), Deprecated: new(true), Name: new(fmt.Sprintf("%.200s", old))}
			if err := a.do(ctx, at, fleet.UpdateImage, retired); err != nil {
				return err
			}
		}
		view, err := a.call(ctx, at, fleet.RegisterImage, op.ImageRegister{Ref: image.Ref, Name: name})
		if err != nil {
			return err
		}
		if err := a.do(ctx, at, fleet.UpdateImage, carried(op.ImageUpdate{ByID: byID(view.ID), Name: &name}, image)); err != nil {
			return err
		}
		a.imageRefs[name] = image.Ref
	}
	return nil
}

// listedImage returns where the file first has a ref, or -1.
func (a *applier) listedImage(ref string) int {
	return slices.IndexFunc(a.file.Images, func(entry spacefile.Entry[spacefile.Image]) bool { return entry.Value.Ref == ref })
}

// unlistedImages goes by ref, so that an image is not pruned for having a new name.
func (a *applier) unlistedImages() (names []string) {
	for _, entry := range a.before.file.Images {
		if a.prune && a.listedImage(entry.Value.Ref) < 0 {
			names = append(names, entry.Key)
		}
	}
	return names
}

func (a *applier) image(name string) op.Ref { return op.Ref(cmp.Or(a.imageRefs[name], name)) }
