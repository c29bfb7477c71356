package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

// call is a request as the scripted server saw it.
type call struct{ operation, token, body string }

// scripted is a server that gives prepared answers in order, and then empty objects. It decodes
// each call as the real one does, so a command cannot pass by sending what would be refused.
type scripted struct {
	url     string
	answers []any
	calls   []call
}

// serve starts a server and points a fresh user's environment at it.
func serve(t *testing.T, answers ...any) *scripted {
	s := &scripted{answers: answers}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		name := path.Base(r.URL.Path)
		s.calls = append(s.calls, call{name, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), string(body)})
		var answer any = struct{}{}
		if _, err := op.Find(name).Decode(op.Input{Body: body, OwnTask: 1, OwnLease: 1}); err != nil {
			answer = err
		} else if len(s.answers) > 0 {
			answer, s.answers = s.answers[0], s.answers[1:]
		}
		if refusal, refused := answer.(*op.Error); refused {
			w.WriteHeader(refusal.Status)
			answer = op.ErrorBody{Error: refusal}
		}
		data, err := op.Marshal(answer)
		assert.NoError(t, err)
		_, _ = w.Write(data)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("CADENCE_URL", server.URL)
	t.Setenv("CADENCE_TOKEN", "secret")
	t.Setenv("CADENCE_SPACE", "")
	return s
}

func (s *scripted) last() call { return s.calls[len(s.calls)-1] }

type outcome struct {
	code           int
	stdout, stderr string
}

// run splits a line on spaces.
func run(t *testing.T, line string) outcome { return runWithInput(t, "", line) }

func runWithInput(t *testing.T, stdin, line string) outcome {
	var stdout, stderr strings.Builder
	code := Run(t.Context(), strings.Fields(line), strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}
