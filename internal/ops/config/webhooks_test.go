package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

const withWebhook = base + `webhooks:
  shipped:
    url_credential: url
    events: [task.moved]
    stages: [dev/done]
`

func newWebhookKit(t *testing.T) kit {
	k := newKit(t)
	k.Credential("url", "https://example.com/a-secret-path")
	k.Credential("signing", "c2VjcmV0")
	return k
}

func (k kit) webhook(name op.Ref) op.Webhook {
	return k.Admin.Do(op.WebhooksGet, op.ByID{ID: name})
}

func TestAWebhookFollowsTheFile(t *testing.T) {
	k := newWebhookKit(t)
	k.apply(base)
	note := "webhook shipped: for a secret to verify it with: cadence webhooks update shipped --rotate-secret"
	assert.Contains(t, changes(k.apply(withWebhook))[0], "create "+note)
	secret := func() []byte { return k.Scalar[[]byte](`SELECT secret FROM webhooks`) }
	generated := secret()

	k.Admin.Do(op.WebhooksUpdate, op.WebhookUpdate{ID: "shipped", Enabled: new(false)})
	assert.Equal(t, []string{"update webhook shipped"}, changes(k.apply(edit(withWebhook, "    stages: [dev/done]\n", ""))))
	assert.Empty(t, k.webhook("shipped").StageIDs)
	assert.False(t, k.webhook("shipped").Enabled)
	assert.Equal(t, generated, secret())

	k.apply(withWebhook + "    secret_credential: signing\n")
	assert.Nil(t, secret())
	assert.Contains(t, changes(k.apply(withWebhook))[0], "update "+note)
	assert.Nil(t, k.webhook("shipped").SecretCredential)

	assert.Equal(t, []string{"webhook shipped"}, kept(k.apply(base)))
	assert.Equal(t, []string{"remove webhook shipped"}, changes(k.prune(base)))
}

func TestAWebhooksMistakesAreGivenTheirLine(t *testing.T) {
	k := newWebhookKit(t)
	k.apply(withWebhook)
	k.refused(edit(withWebhook, "[task.moved]", "[]"), false, "f.yaml:21: webhooks.shipped.events: events is required")
	for message, change := range map[string][]string{
		"f.yaml:20: webhooks.shipped.url_credential: this space has no live credential of that name": {"credential: url", "credential: https://example.com/x"},
		"f.yaml:22: webhooks.shipped.stages[0]: name a stage as workflow/stage":                      {"dev/done", "done"},
		"f.yaml:22: webhooks.shipped.stages[0]: stage gone was not found":                            {"dev/done", "dev/gone"},
		"f.yaml:22: webhooks.shipped.stages[0]: workflow ops was not found":                          {"dev/done", "ops/done"},
		"f.yaml:22: webhooks.shipped.stages: ":                                                       {"task.moved", "hold.placed"},
		"f.yaml:21: webhooks.shipped.events":                                                         {"task.moved", "task.eaten"},
		"f.yaml:20: webhooks.shipped":                                                                {"url_credential:", "url:"},
	} {
		k.refused(edit(withWebhook, change...), false, message)
	}
}

func TestAWebhookWithItsOwnURLIsLeftAloneUntilAFileNamesIt(t *testing.T) {
	k := newWebhookKit(t)
	made := k.Admin.Do(op.WebhooksCreate, op.WebhookCreate{
		Name: "shipped", Events: []op.EventType{op.EventHoldPlaced}, URL: "https://example.com/own",
	})
	assert.NotContains(t, k.export(), "shipped")
	assert.Equal(t, []string{"webhook shipped"}, kept(k.prune(base)))
	assert.Equal(t, []string{"create webhook shipped: it exists, and the credential replaces its own URL"}, changes(k.apply(withWebhook)))
	assert.Equal(t, made.ID, k.webhook("shipped").ID)
}

func TestDeletingAWebhooksOnlyStageNeverWidensIt(t *testing.T) {
	k := newWebhookKit(t)
	k.apply(edit(withWebhook, "      done:\n", "      done:\n      old:\n", "dev/done", "dev/old"))
	k.refused(edit(withWebhook, "dev/done", "dev/old"), true, "stage old was not found")
	k.Admin.Do(op.StagesDelete, op.ByID{ID: "old"})
	k.apply(edit(k.export(), "command: make", "command: make all"))
	assert.Len(t, k.webhook("shipped").StageIDs, 1)
}
