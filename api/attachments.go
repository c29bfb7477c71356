package api

import (
	"bytes"
	"mime"
	"net/http"

	"github.com/gin-gonic/gin"

	"cadence/api/op"
	"cadence/internal/pipeline"
)

// Attachments mounts the routes that take and give an attachment as raw bytes.
func Attachments(p *pipeline.Pipeline) func(gin.IRouter) {
	return func(router gin.IRouter) {
		space := router.Group(Prefix + "/spaces/:space_key")
		space.POST("/tasks/:id/attachments/:name", func(c *gin.Context) { uploadAttachment(c, p) })
		space.GET("/attachments/:id/content", func(c *gin.Context) { downloadAttachment(c, p) })
	}
}

func uploadAttachment(c *gin.Context, p *pipeline.Pipeline) {
	nameCall(c, op.AttachmentsCreate.Name)
	caller, ok := Authenticate(c, p)
	if !ok {
		return
	}
	content, ok := ReadBody(c, op.MaxAttachmentBytes)
	if !ok {
		return
	}
	task := op.OfTask{SpaceKey: c.Param("space_key"), TaskID: op.Ref(c.Param("id"))}
	in := op.AttachmentCreate{OfTask: task, Name: c.Param("name"), Content: content}
	attachment, err := p.DoOnce(c.Request.Context(), caller, c.GetHeader(op.IdempotencyHeader), op.AttachmentsCreate, in)
	if err != nil {
		WriteError(c, err)
		return
	}
	WriteResult(c, http.StatusCreated, attachment)
}

func downloadAttachment(c *gin.Context, p *pipeline.Pipeline) {
	nameCall(c, op.AttachmentsGet.Name)
	caller, ok := Authenticate(c, p)
	if !ok {
		return
	}
	in := op.ByID{SpaceKey: c.Param("space_key"), ID: op.Ref(c.Param("id"))}
	attachment, err := p.Do(c.Request.Context(), caller, op.AttachmentsGet, in)
	if err != nil {
		WriteError(c, err)
		return
	}
	// Whatever the file is, a browser must save it and never run it on our origin.
	c.Header("Content-Type", "application/octet-stream")
	c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": attachment.Name}))
	c.Header("Content-Security-Policy", "default-src 'none'; sandbox")
	c.Header("Cache-Control", "no-store")
	c.Header("ETag", `"`+attachment.SHA256+`"`)
	http.ServeContent(c.Writer, c.Request, "", attachment.CreatedAt, bytes.NewReader(attachment.Content))
}
