package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"cadence/api/op"
)

// History writes a git pack of all that the token's checkout starts from.
func (c *Client) History(ctx context.Context, pack io.Writer) error {
	return c.exchange(ctx, http.MethodGet, op.PackPath, nil, pack)
}

// Keep hands in a git pack of the checkout's work so far, which leads to the commit.
func (c *Client) Keep(ctx context.Context, commit string, pack []byte) error {
	return c.exchange(ctx, http.MethodPut, op.PackPath+"?commit="+url.QueryEscape(commit), pack, io.Discard)
}

// Save closes the token's checkout.
func (c *Client) Save(ctx context.Context, save op.Save) (saved op.Saved, err error) {
	body, err := json.Marshal(save)
	if err != nil {
		return saved, err
	}
	var reply bytes.Buffer
	if err := c.exchange(ctx, http.MethodPost, op.SavePath, body, &reply); err != nil {
		return saved, err
	}
	return saved, json.Unmarshal(reply.Bytes(), &saved)
}
