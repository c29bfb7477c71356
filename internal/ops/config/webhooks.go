package config

import (
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/board"
	"cadence/internal/ops/webhooks"
)

// readWebhooks leaves out of the file each one that holds its own URL, since that is a secret with no name.
func (s *survey) readWebhooks(ctx context.Context) error {
	all, err := webhooks.List(ctx, s.tx, everything)
	s.webhooks = all.Items
	for _, view := range all.Items {
		s.remember(nounWebhook, view.Name, view.ID)
		if view.URLCredential != nil {
			webhook := carried(spacefile.Webhook{Stages: s.stagePaths(view.StageIDs)}, view)
			webhook.Enabled = ifDisabled(view.Enabled)
			s.file.Webhooks.Add(view.Name, webhook)
		}
	}
	return err
}

// stagePaths names stages as workflow/stage. Deleted ones are given, by id, only if no other
// remains, when an empty list would mean every stage.
func (s *survey) stagePaths(ids []int64) (paths []op.Ref) {
	for _, workflow := range s.file.Workflows {
		for _, stage := range workflow.Value.Stages {
			if path := workflow.Key + "/" + stage.Key; slices.Contains(ids, s.id(nounStage, path)) {
				paths = append(paths, op.Ref(path))
			}
		}
	}
	if paths == nil {
		for _, id := range ids {
			paths = append(paths, op.ID(id))
		}
	}
	return paths
}

func (a *applier) applyWebhooks(ctx context.Context) error {
	// What goes, goes first, since a space can have only so many.
	if err := pruneAll(ctx, a, nounWebhook, a.unlisted(a.before.file.Webhooks, a.file.Webhooks), webhooks.Delete); err != nil {
		return err
	}
	had := map[string]op.Webhook{}
	for _, view := range a.before.webhooks {
		had[view.Name] = view
		if a.prune && view.URLCredential == nil && !a.file.Webhooks.Has(view.Name) {
			a.out.Kept = append(a.out.Kept, op.Leftover{What: partName(nounWebhook, view.Name), Reason: new("its URL is not in a credential, so no export lists it")})
		}
	}
	for _, entry := range a.file.Webhooks {
		if err := a.applyWebhook(ctx, a.top.In("webhooks", entry.Key), entry.Key, entry.Value, had[entry.Key]); err != nil {
			return err
		}
	}
	return nil
}

// applyWebhook makes a new webhook if had is zero.
func (a *applier) applyWebhook(ctx context.Context, at *spacefile.Place, name string, webhook spacefile.Webhook, had op.Webhook) (err error) {
	if len(webhook.Events) == 0 {
		// An update would leave them as they are.
		return at.In("events").Errorf("events is required")
	}
	if err := a.needCredential(ctx, at.In("url_credential"), webhook.URLCredential, had.URLCredential); err != nil {
		return err
	}
	if err := a.needCredential(ctx, at.In("secret_credential"), webhook.SecretCredential, had.SecretCredential); err != nil {
		return err
	}
	settings := carried(op.WebhookSettings{}, webhook)
	if stillDeleted := len(webhook.Stages) > 0 && webhook.Stages[0].ID() != 0 && slices.Equal(webhook.Stages, a.before.stagePaths(had.StageIDs)); !stillDeleted {
		if settings.StageIDs, err = a.stagesAt(ctx, at.In("stages"), webhook.Stages); err != nil {
			return err
		}
	}
	newSecret := webhook.SecretCredential == "" && (had.ID == 0 || had.SecretCredential != nil)
	if newSecret && webhook.Format == op.FormatStandard {
		rotate := op.Action{Operation: op.WebhooksUpdate.Name, Args: map[string]string{"id": name, "rotate_secret": "true"}}
		a.notes[partName(nounWebhook, name)] = "for a secret to verify it with: " + rotate.CommandLine(a.tx.Space.Key)
	}
	if had.ID == 0 {
		return a.do(ctx, at, webhooks.Create, op.WebhookCreate{Name: name, Events: webhook.Events, WebhookSettings: settings})
	}
	if had.URLCredential == nil {
		a.notes[partName(nounWebhook, name)] = "it exists, and the credential replaces its own URL"
	}
	return a.do(ctx, at, webhooks.Update, op.WebhookUpdate{ByID: byID(had.ID), Events: webhook.Events, WebhookSettings: settings, RotateSecret: newSecret})
}

// needCredential refuses a new name that no credential has, which would otherwise show only in failed deliveries.
func (a *applier) needCredential(ctx context.Context, at *spacefile.Place, name string, had *string) error {
	if name == "" || name == op.Value(had) {
		return nil
	}
	live, err := a.tx.CredentialIsLive(ctx, name)
	if err == nil && !live {
		// The name is not repeated, in case it is the secret itself.
		return at.Errorf("this space has no live credential of that name; add it with credentials_create")
	}
	return err
}

// stagesAt gives the ids of stages that are named as workflow/stage.
func (a *applier) stagesAt(ctx context.Context, at *spacefile.Place, paths []op.Ref) (*[]op.Ref, error) {
	ids := []op.Ref{}
	for i, path := range paths {
		workflowKey, stageKey, _ := strings.Cut(string(path), "/")
		if workflowKey == "" || stageKey == "" {
			return nil, at.Item(i).Errorf("name a stage as workflow/stage")
		}
		workflow, err := a.call(ctx, at.Item(i), board.GetWorkflow, named(workflowKey))
		if err != nil {
			return nil, err
		}
		stage, err := a.tx.Stage(ctx, &workflow.ID, op.Ref(stageKey))
		if err != nil {
			return nil, at.Item(i).Blame(err)
		}
		ids = append(ids, op.ID(stage.ID))
	}
	return &ids, nil
}
