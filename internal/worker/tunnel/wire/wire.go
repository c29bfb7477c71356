// Package wire is what the server and the hidden commands in a container agree on.
//
// A link is one byte stream between the two, multiplexed with yamux. The container opens a stream
// for each connection that its worker makes to the server. The server opens one to greet it.
package wire

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/hashicorp/yamux"
)

// The words of the hidden commands.
const (
	Command   = "tunnel"
	Supervise = "supervise"
	Link      = "link"
	Exec      = "exec"
)

// SecretsFile holds a sidecar's secret variables, as a JSON object.
const SecretsFile = "/.cadence-secrets.json"

// SuperviseArgs are the arguments of a worker container's main process. With a url, the worker
// calls that instead of the tunnel.
func SuperviseArgs(leaseID int64, url string) []string {
	return []string{Command, Supervise, strconv.FormatInt(leaseID, 10), url}
}

// LinkArgs are the arguments of the process whose standard input and output are a link.
func LinkArgs() []string { return []string{Command, Link} }

// ExecArgs are the arguments of a process that adds SecretsFile to its environment and becomes argv.
func ExecArgs(argv []string) []string { return append([]string{Command, Exec}, argv...) }

// Greeting is the server's word to a container.
type Greeting struct {
	// Token sets the worker to work. Without one, the greeting only asks how it stands.
	Token string `json:"token,omitempty"`
}

// Answer says how a container stands after a greeting.
type Answer struct {
	// Working means that the worker has its token, from this greeting or an earlier one.
	Working bool `json:"working"`
	// NoShell means that the image has no /bin/sh, so the token was not taken.
	NoShell bool `json:"no_shell"`
}

// maxMessage bounds what either end will read of a greeting or an answer.
const maxMessage = 64 << 10

// ServerSession is the server's end of a link.
func ServerSession(link io.ReadWriteCloser) (*yamux.Session, error) {
	return yamux.Server(link, quiet())
}

// ContainerSession is the container's end of a link.
func ContainerSession(link io.ReadWriteCloser) (*yamux.Session, error) {
	return yamux.Client(link, quiet())
}

// quiet keeps yamux from logging: a broken link is routine, and is replaced.
func quiet() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	return config
}

// Greet sends a greeting and waits for its answer.
func Greet(ctx context.Context, session *yamux.Session, greeting Greeting) (Answer, error) {
	stream, err := session.OpenStream()
	if err != nil {
		return Answer{}, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Now()) })()

	if err := json.NewEncoder(stream).Encode(greeting); err != nil {
		return Answer{}, err
	}
	var answer Answer
	err = json.NewDecoder(io.LimitReader(stream, maxMessage)).Decode(&answer)
	return answer, err
}

// Reply reads one greeting from a stream that the server opened, and answers it.
func Reply(stream io.ReadWriter, answer func(Greeting) Answer) error {
	var greeting Greeting
	if err := json.NewDecoder(io.LimitReader(stream, maxMessage)).Decode(&greeting); err != nil {
		return err
	}
	return json.NewEncoder(stream).Encode(answer(greeting))
}
