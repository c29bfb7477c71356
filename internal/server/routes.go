package server

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"cadence/api"
	"cadence/api/web"
	"cadence/internal/github"
	"cadence/internal/metrics"
	"cadence/internal/pipeline"
)

// routes puts every surface on the one port.
func (s *Server) routes(config Config) (http.Handler, error) {
	operations := pipeline.New(s.engine)
	site := web.New(web.Config{Pipeline: operations, PublicURL: s.PublicURL, TemporalNamespace: config.Temporal.Namespace})
	temporalUI, err := config.TemporalUI(config.Temporal)
	if err != nil {
		return nil, fmt.Errorf("prepare the Temporal UI: %w", err)
	}
	mountTemporalUI := func(router gin.IRouter) {
		guarded := gin.WrapH(site.AdminOnly(temporalUI))
		router.Any("/temporal", guarded)
		router.Any("/temporal/*path", guarded)
	}
	fromGitHub := func(ctx context.Context, workflowID int64, header http.Header, body []byte) error {
		return operations.Refusal(ctx, "receive a webhook from GitHub", github.Receiver{Engine: s.engine}.Receive(ctx, workflowID, header, body))
	}
	measures := metrics.New(s.engine)
	return api.New(api.Config{
		Pipeline: operations, PublicURL: s.PublicURL, TrustedProxies: config.TrustedProxies, Ready: s.Ready, Observe: measures.Observe,
		Mount: []func(gin.IRouter){
			api.Inbound(operations),
			api.GitHub(fromGitHub),
			api.Attachments(operations),
			api.Git(operations),
			api.Metrics(operations, config.MetricsToken, measures),
			site.Mount,
			mountTemporalUI,
		},
	}), nil
}
