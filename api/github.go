package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"cadence/api/op"
)

// GitHub returns the mount of the route to which GitHub sends webhooks.
func GitHub(receive func(ctx context.Context, workflowID int64, header http.Header, body []byte) error) func(gin.IRouter) {
	return func(router gin.IRouter) {
		router.POST(op.GitHubWebhookPath+"/:workflow_id", func(c *gin.Context) {
			nameCall(c, "inbound")
			body, ok := ReadBody(c, op.MaxDeliveryBytes)
			if !ok {
				return
			}
			if err := receive(c.Request.Context(), op.Ref(c.Param("workflow_id")).ID(), c.Request.Header, body); err != nil {
				WriteError(c, err)
				return
			}
			c.Status(http.StatusAccepted)
		})
	}
}
