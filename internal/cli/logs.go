package cli

import (
	"context"
	"io"
	"time"

	"cadence/api/client"
	"cadence/api/op"
)

const (
	followWaitSeconds = "30"
	// A log that is being followed outlasts a restart of the server.
	followPatience = time.Minute
	followRetry    = time.Second
)

// printLog prints all that is stored and, when following, all that comes until the lease ends.
func (o *operation) printLog(ctx context.Context, c *client.Client) error {
	if o.follow && !o.texts.Has("wait_seconds") {
		o.texts.Set("wait_seconds", followWaitSeconds)
	}
	var retryUntil time.Time
	for {
		reply, err := o.call(ctx, c)
		if err != nil {
			if exitCode(err) != exitUnreachable || time.Now().After(retryUntil) || ctx.Err() != nil {
				return err
			}
			time.Sleep(followRetry)
			continue
		}
		page, err := pageAsText(reply)
		if err != nil {
			return err
		}
		if err := o.printLogPage(reply, page); err != nil || page.Complete || page.Text == "" && !o.follow {
			return err
		}
		o.texts.Set(cursorField, page.Position)
		if o.follow {
			retryUntil = time.Now().Add(followPatience)
		}
	}
}

func (o *operation) printLogPage(reply []byte, page op.LogPage) error {
	if o.json {
		return o.printJSON(reply)
	}
	_, err := io.WriteString(o.stdout, printable(page.Text))
	return err
}
