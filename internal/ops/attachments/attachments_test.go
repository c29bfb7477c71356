package attachments_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func newTask(t *testing.T) (*testkit.Kit, op.Task) {
	t.Parallel()
	k := testkit.New(t)
	return k, k.NewTask(k.Workflow("build", "todo").Key)
}

func byID(attachment op.Attachment) op.ByID { return op.ByID{ID: op.ID(attachment.ID)} }

func file(task op.Task, name string, content []byte) op.AttachmentCreate {
	return op.AttachmentCreate{OfTask: testkit.OfTask(task), Name: name, Content: content}
}

func TestTheSameNameAddsAVersion(t *testing.T) {
	k, task := newTask(t)
	first, second := k.Attach(task, "notes.txt", "abc"), k.Attach(task, "notes.txt", "\x00\xff")
	assert.Equal(t, []int32{1, 2}, []int32{first.Version, second.Version})
	assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", first.SHA256)
	assert.Equal(t, op.AttachmentContent{Attachment: first, Content: []byte("abc")}, k.Admin.Do(op.AttachmentsGet, byID(first)))
	assert.Equal(t, []byte("\x00\xff"), k.Admin.Do(op.AttachmentsGet, byID(second)).Content)
	assert.Len(t, k.Entries(task, op.AttachmentAdded), 2)

	page := k.Admin.Do(op.AttachmentsList, op.TaskPage{OfTask: testkit.OfTask(task), Limit: 1})
	rest := k.Admin.Do(op.AttachmentsList, op.TaskPage{OfTask: testkit.OfTask(task), Cursor: *page.NextCursor})
	assert.Equal(t, []op.Attachment{first, second}, append(page.Items, rest.Items...))
}

func TestNamesAndLimits(t *testing.T) {
	k, task := newTask(t)
	for _, name := range []string{"", " ", ".", "..", "../x", "/x", `a\b`, "a\nb", "a\x1b[0m", "x\u202egpj.exe"} {
		assert.Equal(t, []string{"name"}, k.Admin.Refused(op.AttachmentsCreate, file(task, name, []byte("x")), op.CodeInvalid).Fields, "%q", name)
	}
	assert.Empty(t, k.Admin.Do(op.AttachmentsGet, byID(k.Attach(task, ".empty", ""))).Content)

	tooLarge := bytes.Repeat([]byte("x"), op.MaxAttachmentBytes+1)
	_, err := k.Admin.Try(op.AttachmentsCreate, file(task, "large", tooLarge))
	assert.ErrorContains(t, err, "25 MiB")
	assert.EqualValues(t, op.MaxAttachmentBytes, k.Admin.Do(op.AttachmentsCreate, file(task, "large", tooLarge[1:])).Size)

	k.Exec(`INSERT INTO attachments (task_id, name, version, content_type, size, sha256, actor, created_at)
		SELECT $1, 'many', n, '', 0, '', 'system', now() FROM generate_series(1, 498) n`, task.ID)
	assert.ErrorContains(t, k.Admin.Refused(op.AttachmentsCreate, file(task, "more", []byte("x")), op.CodeInvalid), "at most 500")
}

func TestWhoMayTouchAnAttachment(t *testing.T) {
	k, elsewhere := newTask(t)
	outOfReach := k.Attach(elsewhere, "private.txt", "x")
	pool := k.Pool("runners")
	task := k.NewTask(k.Staff(pool))
	worker := k.Start(pool.ID).Actor

	own := worker.Do(op.AttachmentsCreate, op.AttachmentCreate{Name: "report.txt", Content: []byte("done")})
	assert.Equal(t, task.ID, own.TaskID)
	assert.Equal(t, own, worker.Do(op.AttachmentsGet, byID(own)).Attachment)
	worker.Refused(op.AttachmentsGet, byID(outOfReach), op.CodeForbidden)
	worker.Refused(op.AttachmentsList, op.TaskPage{OfTask: testkit.OfTask(elsewhere)}, op.CodeForbidden)
	worker.Refused(op.AttachmentsCreate, file(elsewhere, "x", []byte("x")), op.CodeForbidden)
	k.NewSpace("WEB").Refused(op.AttachmentsGet, byID(own), op.CodeNotFound)

	writer := k.User(op.RoleWrite)
	writer.Refused(op.AttachmentsDelete, byID(own), op.CodeForbidden)
	writer.Do(op.AttachmentsDelete, byID(writer.Do(op.AttachmentsCreate, file(task, "mine", []byte("x")))))
	k.Admin.Do(op.AttachmentsDelete, byID(own))
	k.Admin.Refused(op.AttachmentsGet, byID(own), op.CodeNotFound)
	assert.Len(t, k.Entries(task, op.AttachmentRemoved), 2)
}
