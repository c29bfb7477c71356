// Package client calls a Cadence server's operations from Go.
//
//	c := client.New("http://127.0.0.1:7420", token)
//	task, err := c.Call(ctx, op.TasksGet, op.TaskRef{SpaceKey: "OPS", ID: "OPS-12"})
//
// A refusal is an *op.Error. Any other error means that no answer arrived, so the call may or may
// not have taken effect. Call sets no deadline and does not retry; Insist does both, safely.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"cadence/api/op"
)

// CodeUnexpectedReply is the code of an error status that came without a refusal, as from a proxy.
const CodeUnexpectedReply = "unexpected_reply"

// Client calls one server with one token. It is safe for concurrent use.
type Client struct {
	// Transport carries the requests. Nil means http.DefaultTransport. Set it before the first call.
	Transport http.RoundTripper

	baseURL, token string
}

// New returns a client of the server at baseURL. With an empty token it calls as nobody.
func New(baseURL, token string) *Client {
	return &Client{baseURL: strings.TrimRight(baseURL, "/"), token: token}
}

// Call performs an operation.
func (c *Client) Call[In, Out any](ctx context.Context, operation op.Op[In, Out], in In) (out Out, err error) {
	body, err := op.MarshalInput(in)
	if err != nil {
		return out, fmt.Errorf("encode the input of %s: %w", operation.Name, err)
	}
	reply, err := c.Raw(ctx, operation.Name, body)
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal(reply, &out); err != nil {
		return out, fmt.Errorf("read the result of %s: %w", operation.Name, err)
	}
	return out, nil
}

// Raw performs the operation of that name, with its input and result as JSON.
func (c *Client) Raw(ctx context.Context, name string, input []byte) (json.RawMessage, error) {
	var reply bytes.Buffer
	if err := c.exchange(ctx, http.MethodPost, "/rpc/"+name, input, &reply); err != nil {
		return nil, err
	}
	if !json.Valid(reply.Bytes()) {
		return nil, fmt.Errorf("%s did not answer in JSON; is it a Cadence server?", c.baseURL)
	}
	return reply.Bytes(), nil
}

// exchange makes one request, and writes the body of a success to reply.
func (c *Client) exchange(ctx context.Context, method, path string, body []byte, reply io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if key, insisting := ctx.Value(keyInContext{}).(string); insisting {
		request.Header.Set(op.IdempotencyHeader, key)
	}
	// A redirect is never followed: the token, and any secret in the input, is for this URL alone.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: c.Transport, CheckRedirect: stay}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var refusal bytes.Buffer
	refused := response.StatusCode >= http.StatusMultipleChoices
	if refused {
		reply = &refusal
	}
	if _, err := io.Copy(reply, response.Body); err != nil {
		return fmt.Errorf("read the reply to %s: %w", path, err)
	}
	if refused {
		return c.refusal(response, refusal.Bytes())
	}
	return nil
}

func (c *Client) refusal(response *http.Response, reply []byte) *op.Error {
	var body op.ErrorBody
	if json.Unmarshal(reply, &body) == nil && body.Error != nil && body.Error.Code != "" {
		body.Error.Status = response.StatusCode
		return body.Error
	}
	if location := response.Header.Get("Location"); location != "" {
		return op.Refuse(response.StatusCode, CodeUnexpectedReply, "%s redirects to %s; use the server's own URL", c.baseURL, location)
	}
	return op.Refuse(response.StatusCode, CodeUnexpectedReply, "%s answered %s", c.baseURL, response.Status)
}
