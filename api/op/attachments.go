package op

import "time"

// AttachmentRemoved is the timeline entry of a deleted attachment.
const AttachmentRemoved EntryKind = "attachment_deleted"

// Attachment is a file on a task. Its content never changes.
type Attachment struct {
	ID          int64     `json:"id" col:"ID"`
	TaskID      int64     `json:"task_id"`
	Name        string    `json:"name" col:"NAME"`
	Version     int32     `json:"version" col:"VERSION" doc:"Counts the task's attachments of this name."`
	ContentType string    `json:"content_type" col:"TYPE" doc:"As judged from the content."`
	Size        int64     `json:"size" col:"BYTES"`
	SHA256      string    `json:"sha256"`
	By          string    `json:"by" col:"BY"`
	CreatedAt   time.Time `json:"created_at" col:"AT"`
}

// AttachmentContent is an attachment with its bytes.
type AttachmentContent struct {
	Attachment
	Content []byte `json:"content_base64"`
}

// AttachmentCreate adds an attachment.
type AttachmentCreate struct {
	OfTask
	Name    string `json:"name" rule:"required,format=line,max=255" doc:"A file name with no directory. Using a name again adds a newer version."`
	Content []byte `json:"content_base64" rule:"required,max=26214400" doc:"The file's bytes, up to 25 MiB."`
}

// The operations on a task's attachments.
var (
	AttachmentsCreate = declare[AttachmentCreate, Attachment](Decl{
		Name: "attachments_create", Summary: "Attach a file to a task.",
		Access: writersAndWorkers, Routes: ofTask(create, "/attachments"),
	})
	AttachmentsGet = declare[ByID, AttachmentContent](Decl{
		Name: "attachments_get", Summary: "Get an attachment with its content.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(spacePath + "/attachments/:id"),
	})
	AttachmentsList = declare[TaskPage, List[Attachment]](Decl{
		Name: "attachments_list", Summary: "List a task's attachments, oldest first.",
		Effect: Reads, Access: readersAndWorkers, Routes: ofTask(get, "/attachments"),
	})
	AttachmentsDelete = declare[ByID, Deleted](Decl{
		Name: "attachments_delete", Summary: "Delete your own attachment or, as an admin, anyone's.",
		Access: writers, Routes: remove(spacePath + "/attachments/:id"),
	})
)
