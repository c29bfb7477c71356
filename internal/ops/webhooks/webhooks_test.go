package webhooks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/keyring"
)

func TestTheURLAndTheSecretAreSealedAndSurviveANewKey(t *testing.T) {
	o := newOffice(t)
	useKeys := func(keys string) {
		ring, err := keyring.Parse(keys)
		require.NoError(t, err)
		o.Engine.Keys = ring
	}
	old, current := keyring.Generate(), keyring.Generate()
	useKeys(old)
	created := o.webhook("hook", op.WebhookSettings{})
	secret := *created.Secret
	assert.Equal(t, o.receiver.URL+"/…", *created.URL)
	assert.Nil(t, o.Admin.Do(op.WebhooksGet, op.ByID{ID: "hook"}).Secret)
	assert.Nil(t, o.Admin.Do(op.WebhooksList, op.SpacePage{}).Items[0].Secret)
	assert.Equal(t, "https://example.com/…", *o.update("hook", op.WebhookSettings{URL: "https://me:word@example.com?key=1"}).URL)
	assert.Nil(t, o.update("hook", op.WebhookSettings{URL: o.url}).Secret)
	stored := o.Scalar[string](`SELECT w::text || encode(url || secret, 'escape') FROM webhooks w`)
	assert.NotContains(t, stored, secretPath)
	assert.NotContains(t, stored, secret)

	useKeys(current + "," + old)
	resealed, err := o.Engine.Reseal(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 2, resealed.Changed)
	useKeys(current)
	require.Equal(t, op.WebhookDelivered, o.attempt(o.test("hook")).State)
	assert.NoError(t, verify(t, secret, <-o.posts))
}

func TestBadWebhooksAreRefused(t *testing.T) {
	o := newOffice(t)
	taken := o.webhook("taken", op.WebhookSettings{})
	create := func(name string, settings op.WebhookSettings, code string) {
		t.Helper()
		o.Admin.Refused(op.WebhooksCreate, op.WebhookCreate{Name: name, Events: []op.EventType{op.EventHoldPlaced}, WebhookSettings: settings}, code)
	}
	create("taken", op.WebhookSettings{URL: o.url}, "already_exists")
	create("new", op.WebhookSettings{}, op.CodeInvalid)
	create("new", op.WebhookSettings{URL: "ftp://example.com"}, op.CodeInvalid)
	create("new", op.WebhookSettings{URL: o.url, URLCredential: "url"}, op.CodeInvalid)
	create("new", op.WebhookSettings{URL: o.url, StageIDs: &[]op.Ref{"done"}}, op.CodeInvalid)
	create("new", op.WebhookSettings{URL: o.url, StageIDs: &[]op.Ref{"nowhere"}}, op.CodeNotFound)
	o.Admin.Refused(op.WebhooksUpdate, op.WebhookUpdate{ByID: byID(taken.ID), Events: []op.EventType{}}, op.CodeInvalid)
	o.Admin.Refused(op.WebhooksUpdate, op.WebhookUpdate{ByID: byID(o.webhook("other", op.WebhookSettings{}).ID), Name: "taken"}, "already_exists")

	abroad, delivery := o.NewSpace("WEB"), o.test("taken")
	abroad.Refused(op.WebhooksGet, byID(taken.ID), op.CodeNotFound)
	abroad.Refused(op.WebhookDeliveriesGet, byID(delivery.ID), op.CodeNotFound)
	abroad.Refused(op.WebhookDeliveriesRetry, byID(delivery.ID), op.CodeNotFound)
	abroad.Refused(op.WebhookDeliveriesList, op.WebhookDeliveryFilter{WebhookID: op.ID(taken.ID)}, op.CodeNotFound)
}
