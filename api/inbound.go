package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"cadence/api/op"
	"cadence/internal/pipeline"
)

// Inbound returns the mount of the route to which other systems send events.
func Inbound(p *pipeline.Pipeline) func(gin.IRouter) {
	return func(router gin.IRouter) {
		router.POST(op.InboundPath+"/:space_key/:key", func(c *gin.Context) {
			nameCall(c, "inbound")
			body, ok := ReadBody(c, op.MaxDeliveryBytes)
			if !ok {
				return
			}
			receipt, err := p.Deliver(c.Request.Context(), pipeline.Delivery{
				SpaceKey: c.Param("space_key"), SourceKey: c.Param("key"),
				Header: c.Request.Header, Token: BearerToken(c.Request), Body: body,
			})
			switch {
			case err != nil:
				WriteError(c, err)
			case receipt.Duplicate:
				WriteResult(c, http.StatusOK, receipt)
			default:
				WriteResult(c, http.StatusAccepted, receipt)
			}
		})
	}
}
