package github

import (
	"context"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// errUnsigned is the same whatever is wrong, so that a stranger learns nothing of what exists.
var errUnsigned = op.Unauthorized("the webhook is not signed with the secret of a connection to GitHub")

// Receiver takes GitHub's webhooks.
type Receiver struct{ Engine *engine.Engine }

// Receive wakes the connection of a webhook that is signed with its secret. It reads nothing of the
// body, so one that is replayed, late or lost can do no harm.
func (r Receiver) Receive(ctx context.Context, workflowID int64, header http.Header, body []byte) error {
	connection, err := r.Engine.Reader().GitHubConnectionGet(ctx, workflowID)
	if db.IsNoRows(err) || err == nil && connection.Settings.SecretCredential == "" {
		return errUnsigned
	}
	if err != nil {
		return err
	}
	space := r.Engine.Open(engine.Call{Space: db.Space{ID: connection.SpaceID}})
	secret, err := space.RepositoryCredential(ctx, connection.Settings.SecretCredential, connection.SetByInstanceAdmin)
	if err != nil && op.AsError(err) == nil {
		return err
	}
	if secret = strings.TrimSpace(secret); secret == "" || gh.ValidateSignature(header.Get(gh.SHA256SignatureHeader), body, []byte(secret)) != nil {
		return errUnsigned
	}
	return r.Engine.AsForge(ctx, connection.SpaceID, Actor, func(tx *engine.Tx) error {
		tx.WakeGitHub(workflowID, "webhook")
		return nil
	})
}
