package temporalui

import (
	"context"
	"path"
	"regexp"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// maxResponse leaves room for a page of a long history.
const maxResponse = 64 << 20

// reads matches the names of the Temporal calls that change nothing.
var reads = regexp.MustCompile(`^(Count|Describe|Get|List|Query)`)

func dial(cfg Config) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if cfg.TLS != nil || cfg.APIKey != "" {
		transport = credentials.NewTLS(cfg.TLS)
	}
	return grpc.NewClient(cfg.Address,
		grpc.WithTransportCredentials(transport),
		grpc.WithUnaryInterceptor(cfg.confine),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponse)))
}

// confine lets through only reads of our namespace. It judges the call and not
// the URL that led to it, so no spelling of a request gets past.
func (cfg Config) confine(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if !reads.MatchString(path.Base(method)) {
		return status.Error(codes.PermissionDenied, "this view of Temporal is read-only")
	}
	if scoped, ok := request.(interface{ GetNamespace() string }); ok && scoped.GetNamespace() != cfg.Namespace {
		return status.Errorf(codes.NotFound, "only the namespace %s is shown here", cfg.Namespace)
	}

	// These replace the browser's headers, which hold its Cadence credentials.
	headers := metadata.Pairs("temporal-namespace", cfg.Namespace)
	if cfg.APIKey != "" {
		headers.Set("authorization", "Bearer "+cfg.APIKey)
	}
	ctx = metadata.NewOutgoingContext(ctx, headers)

	// A shared server has other tenants, and may not let us list them.
	if list, ok := reply.(*workflowservice.ListNamespacesResponse); ok {
		ours, err := workflowservice.NewWorkflowServiceClient(conn).
			DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: cfg.Namespace})
		list.Namespaces = append(list.Namespaces, ours)
		return err
	}
	return invoke(ctx, method, request, reply, conn, opts...)
}
