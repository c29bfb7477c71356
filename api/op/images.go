package op

import "time"

// Image is a container image that worker versions and their sidecars run from.
type Image struct {
	ID          int64     `json:"id" col:"ID"`
	Name        string    `json:"name" col:"NAME"`
	Ref         string    `json:"ref" col:"REF"`
	Description *string   `json:"description"`
	Deprecated  bool      `json:"deprecated" col:"DEPRECATED"`
	CreatedAt   time.Time `json:"created_at"`
}

// ImageRegister adds an image to the space's catalogue.
type ImageRegister struct {
	InSpace
	Ref string `json:"ref" rule:"required,max=512" doc:"Where it is pulled from, by tag or by @sha256: digest. This never changes."`
	Label
	Deprecated bool `json:"deprecated,omitempty" doc:"Marks it as one to move away from. It still runs."`
}

// ImageUpdate edits all of an image but its ref.
type ImageUpdate struct {
	ByID
	Relabel
	Deprecated *bool `json:"deprecated,omitempty" doc:"Marks it as one to move away from. It still runs."`
}

const imagePath = spacePath + "/images/:id"

// The operations on images.
var (
	ImagesRegister = declare[ImageRegister, Image](Decl{
		Name: "images_register", Summary: "Register a container image. A ref that is taken gives the image that has it.",
		Access: admins, Routes: create(spacePath + "/images"),
	})
	ImagesGet = declare[ByID, Image](Decl{
		Name: "images_get", Summary: "Show an image.",
		Effect: Reads, Access: readers, Routes: get(imagePath),
	})
	ImagesList = declare[SpacePage, List[Image]](Decl{
		Name: "images_list", Summary: "List the space's images.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/images"),
	})
	ImagesUpdate = declare[ImageUpdate, Image](Decl{
		Name: "images_update", Summary: "Rename or deprecate an image. For another ref, register another image.",
		Access: admins, Routes: patch(imagePath),
	})
	ImagesDelete = declare[ByID, Deleted](Decl{
		Name: "images_delete", Summary: "Delete an image that no worker version references.",
		Access: admins, Routes: remove(imagePath),
	})
)
