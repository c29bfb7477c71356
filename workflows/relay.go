package workflows

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const (
	// relayBatch is small, so that an urgent message never waits long behind the backlog.
	relayBatch = 32
	// relayPoll is also what sends a signal that has lingered.
	relayPoll = 250 * time.Millisecond
	// relayGather is how long messages that are not urgent are gathered. It spares rounds, and
	// leaves the processor to the worker that is about to claim the lease.
	relayGather  = 10 * time.Millisecond
	relayTimeout = 10 * time.Second
)

// relay delivers the outbox to Temporal, straight after each commit. Every delivery can be
// repeated, so replicas need not agree on who sends what.
func (s *Service) relay(ctx context.Context) {
	waiter, urgent := s.Engine.Bus.Subscribe(engine.TopicOutbox), s.Engine.Bus.Subscribe(engine.TopicUrgentOutbox)
	defer waiter.Close()
	defer urgent.Close()
	for {
		sent, err := s.relayNext(ctx)
		if err != nil && ctx.Err() == nil {
			s.Engine.Log.WarnContext(ctx, "telling Temporal failed; the outbox keeps the message", "error", err)
		}
		if sent < relayBatch && (!waiter.Wait(ctx, relayPoll) || !urgent.Wait(ctx, relayGather)) {
			return
		}
	}
}

func (s *Service) relayNext(ctx context.Context) (sent int, err error) {
	// A removal that a crash undoes only repeats a message, so it need not wait for the disk.
	outbox := db.New(s.Engine.Store.Pulses)
	messages, err := outbox.OutboxNext(ctx, relayBatch)
	if err != nil || len(messages) == 0 {
		return 0, err
	}
	failures := make([]error, len(messages))
	var deliveries sync.WaitGroup
	for i, message := range messages {
		deliveries.Go(func() { failures[i] = s.deliver(ctx, message) })
	}
	deliveries.Wait()

	var revisions, startedLeases []int64
	for i, message := range messages {
		if failures[i] != nil {
			err = errors.Join(failures[i], outbox.OutboxPostpone(ctx, message.Kind, message.SubjectID))
			continue
		}
		revisions = append(revisions, message.Revision)
		if message.NeedsStart && engine.MessageKind(message.Kind) == engine.LeaseMessage {
			startedLeases = append(startedLeases, message.SubjectID)
		}
	}
	removed, removeErr := outbox.OutboxRemove(ctx, revisions)
	if err = errors.Join(err, removeErr); len(startedLeases) > 0 && int(removed) < len(revisions) {
		err = errors.Join(err, outbox.OutboxStarted(ctx, string(engine.LeaseMessage), startedLeases))
	}
	return len(revisions), err
}

func (s *Service) deliver(ctx context.Context, message db.OutboxNextRow) error {
	ctx, cancel := context.WithTimeout(ctx, relayTimeout)
	defer cancel()
	switch engine.MessageKind(message.Kind) {
	case engine.LeaseMessage:
		return s.wakeLease(ctx, message)
	case engine.ScheduleMessage:
		return s.syncSchedule(ctx, message.SubjectID)
	case engine.WebhookMessage:
		return s.wakeDelivery(ctx, message)
	case engine.GitHubMessage:
		return s.wakeGitHub(ctx, message)
	default:
		return fmt.Errorf("the outbox has a message of unknown kind %q", message.Kind)
	}
}

func (s *Service) wakeLease(ctx context.Context, message db.OutboxNextRow) error {
	if message.NeedsStart {
		// A workflow that starts now will read all that the signal would have told it.
		if fresh, err := s.startLease(ctx, message.SubjectID); err != nil || fresh {
			return err
		}
	}
	name := changedSignal
	if message.Signal == engine.HeartbeatSignal {
		name = heartbeatSignal
	}
	err := s.Client.SignalWorkflow(ctx, LeaseID(message.SubjectID), "", name, message.Signal)
	if is[*serviceerror.NotFound](err) {
		// It has finished, in which case the start is refused, or else someone has terminated it.
		_, err = s.startLease(ctx, message.SubjectID)
	}
	return err
}

func (s *Service) startLease(ctx context.Context, id int64) (fresh bool, err error) {
	row, err := db.New(s.Engine.Store.Pulses).LeaseLabels(ctx, id)
	if db.IsNoRows(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	subject := fmt.Sprint(row.SubjectKind, " ", row.SubjectID)
	attributes := []temporal.SearchAttributeUpdate{
		spaceAttribute.ValueSet(row.SpaceKey), poolAttribute.ValueSet(row.PoolName), stateAttribute.ValueSet(string(row.State)),
	}
	if row.SubjectKind == op.SubjectTask {
		subject, attributes = *row.TaskKey, append(attributes, taskAttribute.ValueSet(*row.TaskKey))
	}
	_, err = s.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: LeaseID(id), TaskQueue: taskQueue, EnableEagerStart: true,
		WorkflowIDReusePolicy:                    enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
		TypedSearchAttributes:                    temporal.NewSearchAttributes(attributes...),
		StaticSummary:                            fmt.Sprintf("%s, worked by pool %s in space %s", subject, row.PoolName, row.SpaceKey),
	}, Lease, LeaseInput{LeaseID: id, Shown: row.State})
	if is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
		return false, nil
	}
	return err == nil, err
}
