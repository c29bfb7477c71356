package workflows

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/protobuf/types/known/durationpb"
)

// retention is how long a namespace that we create keeps closed workflows. The record is Postgres.
const retention = 3 * 24 * time.Hour

// The search attributes by which the Temporal UI filters leases.
var (
	spaceAttribute = temporal.NewSearchAttributeKeyKeyword("CadenceSpace")
	poolAttribute  = temporal.NewSearchAttributeKeyKeyword("CadencePool")
	taskAttribute  = temporal.NewSearchAttributeKeyKeyword("CadenceTask")
	stateAttribute = temporal.NewSearchAttributeKeyKeyword("CadenceState")
)

// prepareNamespace creates the namespace and its search attributes where they are missing.
func (s *Service) prepareNamespace(ctx context.Context) error {
	service := s.Client.WorkflowService()
	_, err := service.DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: s.Namespace})
	if is[*serviceerror.NamespaceNotFound](err) {
		_, err = service.RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
			Namespace: s.Namespace, WorkflowExecutionRetentionPeriod: durationpb.New(retention),
		})
	}
	if err != nil {
		return fmt.Errorf("prepare namespace %s: %w", s.Namespace, err)
	}

	operator := s.Client.OperatorService()
	known, err := operator.ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: s.Namespace})
	if is[*serviceerror.PermissionDenied](err) {
		// A hosted Temporal has its operator add them.
		return nil
	}
	missing := map[string]enums.IndexedValueType{}
	for _, key := range []temporal.SearchAttributeKey{spaceAttribute, poolAttribute, taskAttribute, stateAttribute} {
		if _, has := known.GetCustomAttributes()[key.GetName()]; !has {
			missing[key.GetName()] = key.GetValueType()
		}
	}
	if err == nil && len(missing) > 0 {
		_, err = operator.AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{Namespace: s.Namespace, SearchAttributes: missing})
	}
	if err == nil {
		// New attributes take a moment to be usable. A query that names one shows when they are.
		_, err = s.Client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: taskAttribute.GetName() + " = '-'"})
	}
	if err != nil {
		return fmt.Errorf("prepare the search attributes: %w", err)
	}
	return nil
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
