package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"

	"github.com/gin-gonic/gin"

	"cadence/api/op"
	"cadence/internal/pipeline"
)

// Metrics mounts /metrics for instance admins and, unless it is empty, the holder of token.
func Metrics(p *pipeline.Pipeline, token string, metrics http.Handler) func(gin.IRouter) {
	want := sha256.Sum256([]byte(token))
	return func(router gin.IRouter) {
		router.GET("/metrics", func(c *gin.Context) {
			got := sha256.Sum256([]byte(BearerToken(c.Request)))
			if token == "" || subtle.ConstantTimeCompare(got[:], want[:]) == 0 {
				caller, ok := Authenticate(c, p)
				if !ok {
					return
				}
				if caller.User == nil || !caller.User.InstanceAdmin {
					WriteError(c, op.Forbidden("the metrics take an instance admin's token, or CADENCE_METRICS_TOKEN"))
					return
				}
			}
			metrics.ServeHTTP(c.Writer, c.Request)
		})
	}
}
