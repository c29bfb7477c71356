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
	assert.Equal(t, op.AttachmentContent{Attachment: first, Content: []byte("abc")}, testkit.Do(k.Admin, op.AttachmentsGet, byID(first)))
	assert.Equal(t, []byte("\x00\xff"), testkit.Do(k.Admin, op.AttachmentsGet, byID(second)).Content)
	assert.Len(t, k.Entries(task, op.AttachmentAdded), 2)

	page := testkit.Do(k.Admin, op.AttachmentsList, op.TaskPage{OfTask: testkit.OfTask(task), Page: op.Page{Limit: 1}})
	rest := testkit.Do(k.Admin, op.AttachmentsList, op.TaskPage{OfTask: testkit.OfTask(task), Page: op.Page{Cursor: *page.NextCursor}})
	assert.Equal(t, []op.Attachment{first, second}, append(page.Items, rest.Items...))
}

func TestNamesAndLimits(t *testing.T) {
	k, task := newTask(t)
	for _, name := range []string{"", " ", ".", "..", "../x", "/x", `a\b`, "a\nb", "a\x1b[0m", "x\u202egpj.exe"} {
		assert.Equal(t, []string{"name"}, testkit.Refused(k.Admin, op.AttachmentsCreate, file(task, name, []byte("x")), op.CodeInvalid).Fields, "%q", name)
	}
	assert.Empty(t, testkit.Do(k.Admin, op.AttachmentsGet, byID(k.Attach(task, ".empty", ""))).Content)

	tooLarge := bytes.Repeat([]byte("x"), op.MaxAttachmentBytes+1)
	_, err := testkit.Try(k.Admin, op.AttachmentsCreate, file(task, "large", tooLarge))
	assert.ErrorContains(t, err, "25 MiB")
	assert.EqualValues(t, op.MaxAttachmentBytes, testkit.Do(k.Admin, op.AttachmentsCreate, file(task, "large", tooLarge[1:])).Size)

	k.Exec(`INSERT INTO attachments (task_id, name, version, content_type, size, sha256, actor, created_at)
		SELECT $1, 'many', n, '', 0, '', 'system', now() FROM generate_series(1, 498) n`, task.ID)
	assert.ErrorContains(t, testkit.Refused(k.Admin, op.AttachmentsCreate, file(task, "more", []byte("x")), op.CodeInvalid), "at most 500")
}

func TestWhoMayTouchAnAttachment(t *testing.T) {
	k, elsewhere := newTask(t)
	outOfReach := k.Attach(elsewhere, "private.txt", "x")
	pool := k.Pool("runners")
	task := k.NewTask(k.Staff(pool))
	worker := k.Start(pool.ID).Actor

	own := testkit.Do(worker, op.AttachmentsCreate, op.AttachmentCreate{Name: "report.txt", Content: []byte("done")})
	assert.Equal(t, task.ID, own.TaskID)
	assert.Equal(t, own, testkit.Do(worker, op.AttachmentsGet, byID(own)).Attachment)
	testkit.Refused(worker, op.AttachmentsGet, byID(outOfReach), op.CodeForbidden)
	testkit.Refused(worker, op.AttachmentsList, op.TaskPage{OfTask: testkit.OfTask(elsewhere)}, op.CodeForbidden)
	testkit.Refused(worker, op.AttachmentsCreate, file(elsewhere, "x", []byte("x")), op.CodeForbidden)
	testkit.Refused(k.NewSpace("WEB"), op.AttachmentsGet, byID(own), op.CodeNotFound)

	writer := k.User(op.RoleWrite)
	testkit.Refused(writer, op.AttachmentsDelete, byID(own), op.CodeForbidden)
	testkit.Do(writer, op.AttachmentsDelete, byID(testkit.Do(writer, op.AttachmentsCreate, file(task, "mine", []byte("x")))))
	testkit.Do(k.Admin, op.AttachmentsDelete, byID(own))
	testkit.Refused(k.Admin, op.AttachmentsGet, byID(own), op.CodeNotFound)
	assert.Len(t, k.Entries(task, op.AttachmentRemoved), 2)
}
