package api_test

import (
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestAttachmentsTravelAsRawBytes(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t)
	listener := httptest.NewServer(api.New(api.Config{Pipeline: kit.Pipeline, Mount: []func(gin.IRouter){api.Attachments(kit.Pipeline)}}))
	t.Cleanup(listener.Close)
	s := server{Kit: kit, url: listener.URL}
	upload := tasksPath + "/" + kit.NewTask(kit.Workflow("build", "todo").Key).Key + "/attachments/"

	const name, page = `résumé "1"; x.html`, "<html><script>alert(1)</script>\x00\xff"
	created := s.send("POST", upload+url.PathEscape(name), page)
	require.Equal(t, http.StatusCreated, created.status, created.body)
	download := fmt.Sprintf("/api/v1/spaces/OPS/attachments/%d/content", parse[op.Attachment](t, created.body).ID)

	keyed := func() reply { return s.send("POST", upload+"once", page, header(op.IdempotencyHeader, "a-key")) }
	first, again := keyed(), keyed()
	assert.Equal(t, http.StatusCreated, again.status)
	assert.Equal(t, first.body, again.body, "an upload that is sent again adds no version")

	got := s.send("GET", download, "")
	assert.Equal(t, page, got.body)
	assert.Equal(t, "application/octet-stream", got.header.Get("Content-Type"))
	assert.Equal(t, "nosniff", got.header.Get("X-Content-Type-Options"))
	assert.Contains(t, got.header.Get("Content-Security-Policy"), "sandbox")
	disposition, params, err := mime.ParseMediaType(got.header.Get("Content-Disposition"))
	require.NoError(t, err)
	assert.Equal(t, "attachment", disposition)
	assert.Equal(t, name, params["filename"])
	assert.Equal(t, "<html>", s.send("GET", download, "", header("Range", "bytes=0-5")).body)

	assertRefused(t, s.send("GET", download, "", header("Authorization", "")), http.StatusUnauthorized, op.CodeUnauthorized)
	assertRefused(t, s.send("POST", upload+"..%2Fx", page), http.StatusUnprocessableEntity, op.CodeInvalid, "name")
	assertRefused(t, s.send("POST", upload+"x", page, header("Authorization", "Bearer "+kit.User(op.RoleRead).Token)), http.StatusForbidden, op.CodeForbidden)
	tooLarge := s.send("POST", upload+"x", strings.Repeat("x", op.MaxAttachmentBytes+1), header("Expect", "100-continue"))
	assertRefused(t, tooLarge, http.StatusRequestEntityTooLarge, op.CodeTooLarge)
}
