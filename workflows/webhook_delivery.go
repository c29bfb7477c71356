package workflows

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"cadence/activities"
	"cadence/db"
	"cadence/internal/notify"
)

const (
	webhookQueue = "cadence-webhooks"
	// maxPosts bounds the deliveries that one server has under way.
	maxPosts = 200
)

var webhookSteps *activities.Webhooks

// WebhookDeliveryID is the id of a delivery's Temporal workflow.
func WebhookDeliveryID(id int64) string { return fmt.Sprint("webhook-delivery-", id) }

// WebhookDelivery tries a delivery until the record says that it is over. A signal cuts a pause short.
func WebhookDelivery(ctx workflow.Context, deliveryID int64) error {
	changes := workflow.GetSignalChannel(ctx, changedSignal)
	// Temporal retries only our own faults. The record paces the receiver's.
	attempting := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: webhookQueue, StartToCloseTimeout: notify.Timeout + 10*time.Second,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: time.Minute},
	})
	for {
		for changes.Len() > 0 {
			changes.ReceiveAsync(nil)
		}
		var progress notify.Progress
		if err := workflow.ExecuteActivity(attempting, webhookSteps.AttemptDelivery, deliveryID).Get(ctx, &progress); err != nil {
			return err
		}
		if progress.Done && changes.Len() == 0 {
			return nil
		}
		if progress.Wait > 0 {
			changes.ReceiveWithTimeout(ctx, progress.Wait, nil)
		}
	}
}

func (s *Service) wakeDelivery(ctx context.Context, message db.OutboxNextRow) error {
	id := WebhookDeliveryID(message.SubjectID)
	_, err := s.Client.SignalWithStartWorkflow(ctx, id, changedSignal, message.Signal,
		client.StartWorkflowOptions{TaskQueue: taskQueue}, WebhookDelivery, message.SubjectID)
	return err
}
