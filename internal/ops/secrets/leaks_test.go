package secrets_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/keyring"
	"cadence/internal/testkit"
)

// dump gives every row of every table as text, with bytes in hexadecimal.
func dump(k *testkit.Kit) string {
	var all strings.Builder
	for _, table := range k.Scalar[[]string](`SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'`) {
		all.WriteString(k.Scalar[string](fmt.Sprintf(`SELECT coalesce(string_agg(t::text, E'\n'), '') FROM %q t`, table)))
	}
	return all.String()
}

func TestASecretIsInNoTableReplyOrLog(t *testing.T) {
	const firstLine, secondLine, llmToken = "first-line-of-key", "second/line-of-key", "vendor-token-123"
	const key = firstLine + "\n" + secondLine
	var serverLog bytes.Buffer
	k := newKit(t, func(c *engine.Config) {
		c.Log = slog.New(slog.NewTextHandler(&serverLog, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	credential, token := k.Credential("deploy", key), k.LLMToken(llmToken)
	agents := staffed(k, k.AgentPool("agents", testkit.Pinning(k.Agent("agents", testkit.WithEnv(testkit.SecretEnv("KEY", "deploy"))))))
	all := key + " " + llmToken

	deferring := agents.start()
	deferred := deferring.Do(op.LeaseDefer, op.Deferral{Seconds: 3600, Reason: all})
	task, worker := agents.ask()
	worker.Payload()
	// What the worker was given stays masked though the original is gone.
	k.Admin.Do(op.CredentialsUpdate, op.CredentialUpdate{Owned: owned(credential.ID), Value: new("another")})

	worker.Do(op.LeaseHeartbeat, op.Heartbeat{Progress: all})
	details, err := json.Marshal(map[string]any{llmToken: []string{key}})
	require.NoError(t, err)
	report := op.Report{Outcome: op.Failure, Reason: all, Details: details}
	ended := worker.Do(op.LeaseComplete, report)
	assert.Equal(t, ended, worker.Do(op.LeaseComplete, report))
	assert.JSONEq(t, `{"[REDACTED]": ["[REDACTED]"]}`, string(ended.Details))
	for seq, text := range []string{all + " " + worker.Token + "\n", llmToken[:3], llmToken[3:9], llmToken[9:] + " end"} {
		worker.Do(op.LeaseLog, op.LogChunk{Seq: int32(seq), Text: text})
	}
	log := k.Admin.Do(op.LeasesLogs, op.LogQuery{ID: ended.ID})
	assert.Equal(t, "[REDACTED] [REDACTED] [REDACTED]\nvendor-to[REDACTED] end", log.Text)

	replies, err := json.Marshal([]any{
		credential, token, deferred, ended, k.Task(task), k.Lease(ended.ID), reread(k, token),
		k.Admin.Do(op.CredentialsList, op.OwnerPage{}), k.Admin.Do(op.LLMProvidersList, op.OwnerPage{}),
		k.Admin.Do(op.TasksTimeline, op.TimelineQuery{TaskRef: testkit.TaskRef(task)}),
	})
	require.NoError(t, err)
	tables := dump(k)
	require.Contains(t, tables, "[REDACTED] end", "the dump should show the log")
	for _, secret := range []string{firstLine, secondLine, llmToken, worker.Token} {
		for place, text := range map[string]string{"table": tables, "reply": string(replies), "log": serverLog.String()} {
			assert.False(t, strings.Contains(text, secret) || strings.Contains(text, hex.EncodeToString([]byte(secret))), "%s is in a %s", secret, place)
		}
	}
}

func TestMaskingDetailsChangesNothingElse(t *testing.T) {
	k := newKit(t)
	k.Credential("pin", "481516")
	details := `{"z":12345678901234567890,"text":"x 481516","pin":481516,"list":[0.481516,"481516",null],"a":"é"}`
	worker := staffed(k, k.Pool("plain")).start()
	assert.Equal(t, details, string(worker.Do(op.LeaseComplete, op.Report{Details: []byte(details)}).Details), "it was given no secret")

	worker = runnerWith(k, "pin").start()
	assert.Equal(t, `{"z":12345678901234567890,"text":"x [REDACTED]","pin":"[REDACTED]","list":[0.481516,"[REDACTED]",null],"a":"é"}`, //nolint:testifylint // The bytes matter.
		string(worker.Do(op.LeaseComplete, op.Report{Details: []byte(details)}).Details))
}

func TestALeasesCopyOfItsSecretsIsDroppedAfterItsGrace(t *testing.T) {
	k := newKit(t)
	k.Credential("deploy", "value")
	runners := runnerWith(k, "deploy")
	runners.env()
	k.Advance(5 * time.Minute)
	worker := runners.start()
	k.Sweep()
	assert.Equal(t, []int64{worker.Lease.ID}, k.Scalar[[]int64](`SELECT array_agg(lease_id) FROM lease_secrets`))
}

func TestRotatingTheKey(t *testing.T) {
	k := newKit(t)
	useKeys := func(keys ...string) {
		ring, err := keyring.Parse(strings.Join(keys, ","))
		require.NoError(t, err)
		k.Engine.Keys = ring
	}
	reseal := func() engine.Resealed {
		count, err := k.Engine.Reseal(t.Context())
		require.NoError(t, err)
		return count
	}
	lost, old, current := keyring.Generate(), keyring.Generate(), keyring.Generate()
	useKeys(lost)
	orphan := k.Credential("orphan", "orphaned")
	useKeys(old)
	k.Credential("deploy", "the-key")
	token := k.LLMToken("the-token")
	k.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "hooks", Scheme: "token", Secret: "a-long-enough-inbound-secret"})
	agents := staffed(k, k.AgentPool("agents", testkit.Pinning(k.Agent("agents", testkit.WithEnv(testkit.SecretEnv("KEY", "deploy"))))))
	running := agents.start()

	useKeys(current, old)
	assert.Equal(t, engine.Resealed{Changed: 4, Unreadable: 1}, reseal())
	useKeys(current)
	assert.Equal(t, engine.Resealed{Unreadable: 1}, reseal())
	assert.Equal(t, "[REDACTED]", *running.Fail("the-key").Reason)
	assert.Equal(t, map[string]string{"KEY": "the-key", "LLM_TOKEN": "the-token", "LLM_PROVIDER": "anthropic"}, agents.env())

	assert.False(t, k.Admin.Do(op.CredentialsGet, owned(orphan.ID)).Readable)
	orphans := runnerWith(k, "orphan")
	orphans.stoppedBy(`credential "orphan" cannot be decrypted`)

	useKeys(lost)
	assert.Equal(t, "orphaned", orphans.env()["KEY"], "an unreadable value was left alone")
	assert.Equal(t, op.LLMTokenUnreadable, reread(k, token).State)
	instanceToken(k, "instance")
	staffed(k, k.AgentPool("plain")).stoppedBy("cannot be decrypted")
}
