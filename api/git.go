package api

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"cadence/api/op"
	"cadence/internal/pipeline"
)

const (
	maxSaveBytes = 16 << 10
	// historyTimeout takes the place of the server's own, which a large repository would outlast.
	historyTimeout = time.Hour
)

// Git returns the mount of the routes by which a worker gets its task's history and hands in its work.
func Git(p *pipeline.Pipeline) func(gin.IRouter) {
	with := func(serve func(*gin.Context, pipeline.Checkout) error) gin.HandlerFunc {
		return func(c *gin.Context) {
			checkout, err := p.Checkout(c.Request.Context(), BearerToken(c.Request))
			if err == nil {
				err = serve(c, checkout)
			}
			if err != nil {
				WriteError(c, err)
			}
		}
	}
	return func(router gin.IRouter) {
		router.GET(op.PackPath, with(serveHistory))
		router.PUT(op.PackPath, with(keepWork))
		router.POST(op.SavePath, with(saveWork))
	}
}

func serveHistory(c *gin.Context, checkout pipeline.Checkout) error {
	ctx := c.Request.Context()
	write, err := checkout.History(ctx)
	if err != nil {
		return err
	}
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(historyTimeout)) // Else the server's stands.
	c.Header("Content-Type", "application/x-git-packed-objects")
	c.Header("Cache-Control", "no-store")
	if err = write(ctx, c.Writer); err != nil && c.Writer.Written() {
		slog.WarnContext(ctx, "serving a checkout's history failed", "error", err)
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		c.Header("Content-Type", jsonType)
		return op.Conflict(op.CodeRepositoryFailed, "git failed: %v", err)
	}
	return nil
}

func keepWork(c *gin.Context, checkout pipeline.Checkout) error {
	pack, ok := ReadBody(c, op.MaxPackBytes)
	if !ok {
		return nil
	}
	c.Status(http.StatusNoContent)
	return checkout.Keep(c.Request.Context(), c.Query("commit"), pack)
}

func saveWork(c *gin.Context, checkout pipeline.Checkout) error {
	body, ok := ReadBody(c, maxSaveBytes)
	if !ok {
		return nil
	}
	var save op.Save
	if json.Unmarshal(body, &save) != nil {
		return op.Refuse(http.StatusBadRequest, op.CodeMalformed, "the body must be a JSON object with commit and fault")
	}
	saved, err := checkout.Save(c.Request.Context(), save)
	if err == nil {
		WriteResult(c, http.StatusOK, saved)
	}
	return err
}
