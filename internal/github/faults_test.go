package github_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/egress"
	"cadence/internal/github"
	"cadence/internal/github/githubtest"
	"cadence/internal/testkit"
)

// crashAfterPosting stops the server once GitHub has carried out a POST, and before it can record that.
func (b *board) crashAfterPosting(suffix string) {
	b.T.Helper()
	ctx, crash := context.WithCancel(b.T.Context())
	defer crash()
	b.hub.Fail(func(_ http.ResponseWriter, r *http.Request, serve http.Handler) bool {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, suffix) {
			return false
		}
		serve.ServeHTTP(httptest.NewRecorder(), r)
		crash()
		return true
	})
	_, err := b.syncer.Sync(ctx, b.workflowID)
	require.ErrorIs(b.T, err, context.Canceled)
	b.hub.Fail(nil)
	b.restart()
}

func TestACrashMakesNoSecondPullRequestOrComment(t *testing.T) {
	b := newBoard(t)
	task := b.begin()
	b.work("echo one > footer")
	b.crashAfterPosting("/pulls")
	require.Equal(t, []int{pull}, b.hub.Pulls())
	require.Nil(t, b.link(task).PullRequest)
	// GitHub itself would refuse a second only while the first is open.
	b.hub.Close(pull, maintainer)
	forged := strings.SplitN(b.hub.Issue(pull).Body, "\n", 2)[0] + "\nNot Cadence's."
	b.hub.Say(pull, stranger, forged)

	b.crashAfterPosting("/comments")
	require.Len(t, b.hub.Issue(pull).Comments, 2)
	b.hub.Reopen(pull, maintainer)
	b.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	b.sync()
	assert.Equal(t, []int{pull}, b.hub.Pulls())
	comments := b.hub.Issue(pull).Comments
	require.Len(t, comments, 2)
	assert.Equal(t, forged, comments[0].Body)
	assert.Contains(t, comments[1].Body, "no longer waiting")
}

func TestReplayedAndReorderedEventsOnlyWakeTheConnection(t *testing.T) {
	b := newBoard(t)
	deliver := func(secret, body string) (status int, woke bool) {
		b.Exec(`DELETE FROM outbox`)
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		request, err := http.NewRequest(http.MethodPost, fmt.Sprint(b.server, op.GitHubWebhookPath, "/", b.workflowID), strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode, b.Scalar[bool](`SELECT EXISTS (SELECT FROM outbox WHERE kind = 'github_connection')`)
	}
	status, woke := deliver("", "{}")
	assert.Equal(t, []any{http.StatusUnauthorized, false}, []any{status, woke})
	b.settings.SecretCredential = b.Credential("hook", "a-made-up-secret").Name
	b.connect()
	status, woke = deliver("another", "{}")
	assert.Equal(t, []any{http.StatusUnauthorized, false}, []any{status, woke})

	task, _ := b.propose()
	b.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: "Wait."})
	b.sync()
	entries := b.Scalar[int](`SELECT count(*) FROM timeline_entries`)
	b.hub.Traffic()
	for _, action := range []string{"closed", "labeled", "opened", "labeled", "closed"} {
		status, woke = deliver("a-made-up-secret", fmt.Sprintf(`{"action": %q, "issue": {"number": 1}}`, action))
		assert.Equal(t, []any{http.StatusAccepted, true}, []any{status, woke})
		b.sync()
	}
	assert.Zero(t, b.hub.Traffic().Writes)
	assert.Equal(t, entries, b.Scalar[int](`SELECT count(*) FROM timeline_entries`))
	assert.Equal(t, []any{1, []int{pull}, 1}, []any{b.tasks(), b.hub.Pulls(), len(b.hub.Issue(pull).Comments)})
}

func TestItSleepsOutLimitsAndOutagesAndThenGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		status  int
		message string
		// header may hold %d, for the time at which the limit is reset.
		header       map[string]string
		state        op.GitHubState
		first, again time.Duration
	}{
		"primary": {
			http.StatusForbidden, "API rate limit exceeded", map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "%d"},
			op.GitHubRateLimited, 40 * time.Minute, 40 * time.Minute,
		},
		"secondary":              {http.StatusTooManyRequests, "Slow down", map[string]string{"Retry-After": "90"}, op.GitHubRateLimited, 90 * time.Second, 90 * time.Second},
		"secondary with no time": {http.StatusForbidden, "You have exceeded a secondary rate limit", nil, op.GitHubRateLimited, time.Minute, 2 * time.Minute},
		"outage":                 {http.StatusBadGateway, "Server Error", nil, op.GitHubFailing, 5 * time.Second, 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			for range 5 {
				b.hub.Open(maintainer, "An issue", "", "agent")
			}
			var refusedAt time.Time
			b.hub.Fail(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				if !strings.HasSuffix(r.URL.Path, "/3/events") {
					return false
				}
				refusedAt = b.Engine.Now()
				for name, value := range c.header {
					w.Header().Set(name, strings.Replace(value, "%d", fmt.Sprint(refusedAt.Add(c.first).Unix()), 1))
				}
				githubtest.Refuse(w, c.status, c.message)
				return true
			})
			for _, wait := range []time.Duration{c.first, c.again} {
				progress, connection := b.trySync()
				require.Equal(t, c.state, connection.State)
				assert.Contains(t, *connection.Problem, c.message)
				assert.WithinRange(t, *connection.RetryAt, refusedAt.Add(wait), b.Engine.Now().Add(wait+time.Second))
				assert.LessOrEqual(t, progress.Wait, wait)
				assert.Equal(t, 2, b.tasks())
				if c.state == op.GitHubRateLimited {
					b.hub.Traffic()
					b.restart()
					b.Admin.Do(op.GitHubConnectionsSync, dev)
					b.trySync()
					assert.Zero(t, b.hub.Traffic().Requests, "neither a restart nor a person cuts the wait short")
				}
				b.Advance(wait + 2*time.Second)
			}
			b.hub.Fail(nil)
			assert.Nil(t, b.sync().Problem)
			assert.Equal(t, 5, b.tasks())
		})
	}
}

// refuse answers the requests whose method and path end so with the status, and counts them.
func (b *board) refuse(method, suffix string, status int) *atomic.Int32 {
	var count atomic.Int32
	b.hub.Fail(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		refused := r.Method == method && strings.HasSuffix(r.URL.Path, suffix)
		if refused {
			count.Add(1)
			githubtest.Refuse(w, status, "Not possible")
		}
		return refused
	})
	return &count
}

func TestARefusedRequestIsRepeatedEverLessOften(t *testing.T) {
	b := newBoard(t)
	task := b.begin()
	b.work("echo one > footer")
	count := b.refuse(http.MethodPost, "/pulls", http.StatusForbidden)
	for range 10 {
		b.sync()
		assert.Contains(t, op.Value(b.link(task).Problem), "Not possible")
		b.Advance(time.Minute)
	}
	assert.EqualValues(t, 5, count.Load(), "at once and, since the flag changed the task, after 1, 2, 4 and 8 minutes")
	assert.Contains(t, op.Value(b.Task(task).Hold).Reason, "refused")
	assert.Contains(t, b.hub.Issue(1).Comments[0].Body, "needs a person")
	b.hub.Fail(nil)
	b.Admin.Do(op.GitHubConnectionsSync, dev)
	b.sync()
	assert.Equal(t, []int{pull}, b.hub.Pulls())
	assert.Nil(t, b.link(task).Problem)
	assert.Nil(t, b.Task(task).Hold)
}

func TestAServerErrorOnOneIssueDoesNotStopTheRest(t *testing.T) {
	b := newBoard(t)
	for range 3 {
		b.hub.Open(maintainer, "An issue", "", "agent")
	}
	b.refuse(http.MethodGet, "/1/events", http.StatusBadGateway)
	for range 3 {
		_, connection := b.trySync()
		require.Equal(t, op.GitHubFailing, connection.State)
		b.Advance(time.Minute)
	}
	for range 2 {
		assert.Len(t, b.sync().Skipped, 1)
		assert.Equal(t, 2, b.tasks())
		b.Advance(2 * time.Hour)
	}
	b.hub.Fail(nil)
	assert.Empty(t, b.sync().Skipped)
	assert.Equal(t, 3, b.tasks())
}

func TestAnAppsTokenIsRefreshedAndServesGit(t *testing.T) {
	b := newBoard(t)
	b.settings.AppID, b.settings.Credential = githubtest.AppID, b.Credential("key", b.hub.InstallApp()).Name
	b.useRepository("")
	b.connect()
	task := b.begin()
	b.work("echo one > footer")
	b.crashAfterPosting("/pulls")
	b.sync()
	require.EqualValues(t, pull, b.link(task).PullRequest.Number)
	assert.Equal(t, githubtest.AppLogin, b.hub.Issue(pull).User.Login)
	b.restart()
	b.sync()
	assert.Equal(t, 1, b.hub.AppTokens())

	b.Advance(2 * time.Hour)
	b.hub.Review(pull, maintainer, "CHANGES_REQUESTED", "Again.")
	b.sync()
	assert.Equal(t, 2, b.hub.AppTokens())
	b.work("echo two > footer")
	b.hub.Close(pull, maintainer)
	b.crashAfterPosting("/comments")
	b.sync()
	assert.Len(t, b.hub.Issue(pull).Comments, 1)

	b.Exec(`UPDATE github_connections SET state = 'rate_limited', retry_at = $1`, b.Engine.Now().Add(time.Hour))
	b.Advance(45 * time.Minute)
	b.trySync()
	assert.Equal(t, 3, b.hub.AppTokens(), "git needs a token while the API is limited")

	// Any other address gets no token.
	b.Admin.Do(op.RepositoriesSet, op.RepositorySet{RepositoryRef: dev, URL: b.hub.CloneURL() + "/"})
	b.Admin.Refused(op.TasksBranch, testkit.TaskRef(task), op.CodeRepositoryFailed)
}

func TestAnEnterpriseAddressIsGuarded(t *testing.T) {
	b := newBoard(t)
	b.syncer = &github.Syncer{Engine: b.Engine, Client: egress.Client(nil)}
	_, connection := b.trySync()
	assert.Contains(t, op.Value(connection.Problem), "CADENCE_OUTBOUND_ALLOW")
	assert.Zero(t, b.hub.Traffic().Requests)
}

func TestAMergeThatComesBeforeTheRecoveryFromACrashCompletesTheTask(t *testing.T) {
	b := newBoard(t)
	task := b.begin()
	b.work("echo one > footer")
	b.crashAfterPosting("/pulls")
	b.hub.Merge(pull, maintainer)
	b.sync()
	task = b.Task(task)
	assert.Equal(t, []any{"done", op.ResolutionCompleted}, []any{task.Stage.Key, op.Value(task.Resolution)})
	assert.Equal(t, []int{pull}, b.hub.Pulls())
}

func TestACancelledTaskGetsNoPullRequest(t *testing.T) {
	b := newBoard(t)
	b.begin()
	b.work("echo one > footer")
	b.hub.Close(1, maintainer)
	b.sync()
	assert.Empty(t, b.hub.Pulls())
}

func TestACrashWhileReplacingADeletedCommentMakesNoSecond(t *testing.T) {
	b := newBoard(t)
	task, _ := b.propose()
	b.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: "Wait."})
	b.sync()
	b.hub.Reword(pull, b.hub.Issue(pull).Comments[0].Body, "")
	b.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	b.hub.Close(pull, maintainer)
	b.crashAfterPosting("/comments")
	b.sync()
	assert.Len(t, b.hub.Issue(pull).Comments, 1)
}

func TestNoRedirectOrLinkLeadsToAnotherHost(t *testing.T) {
	b := newBoard(t)
	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	b.hub.Open(maintainer, "An issue", "", "agent")
	for _, status := range []int{http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect} {
		b.hub.Fail(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
			http.Redirect(w, r, other.URL+r.URL.Path, status)
			return true
		})
		_, connection := b.trySync()
		assert.NotContains(t, *connection.Problem, githubtest.Token)
		b.Advance(time.Hour)
	}
	b.hub.Fail(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.FormValue("page") == "" {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=2>; rel="next"`, other.URL, r.URL.Path))
		}
		return false
	})
	b.sync()
	assert.Equal(t, 1, b.tasks())
	assert.Zero(t, strays.Load())
}
