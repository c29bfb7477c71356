package github

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/internal/gitmirror"
)

const (
	firstRetry = 5 * time.Second
	// firstLimitedRetry is GitHub's advice for a secondary rate limit that names no time.
	firstLimitedRetry  = time.Minute
	longestLimitedWait = time.Hour
	maxProblemBytes    = 1000
)

// conclude sets the connection's state from how its sync ended.
func (r *run) conclude(ctx context.Context, failure error) {
	c, now := &r.connection, r.Engine.Now()
	if failure == nil {
		c.State, c.Problem, c.Failures, c.RetryAt, c.SyncedAt = op.GitHubConnected, nil, 0, nil, &now
		if r.Paused {
			c.State = op.GitHubPaused
		}
		return
	}
	doubled := time.Duration(1) << min(c.Failures, 10)
	wait := min(firstRetry*doubled, longestWait)
	c.State, c.Problem, c.Failures = op.GitHubFailing, describe(failure), c.Failures+1
	if named, limited := rateLimit(failure, now); limited {
		if c.State, wait = op.GitHubRateLimited, named; named <= 0 {
			wait = firstLimitedRetry * doubled
		}
	}
	if errors.Is(failure, errMoved) {
		c.State = op.GitHubMoved
	}
	if statusOf(failure) == http.StatusUnauthorized {
		c.TokenExpiresAt = nil
	}
	c.RetryAt = new(now.Add(min(wait, longestLimitedWait)))
	r.Engine.Log.WarnContext(ctx, "syncing with GitHub failed", "repository", c.Home, "retry_at", *c.RetryAt, "error", *c.Problem)
}

// rateLimit reports whether the error is either kind of rate limit, and how long GitHub said to wait, if it did.
func rateLimit(err error, now time.Time) (wait time.Duration, limited bool) {
	if primary, ok := errors.AsType[*gh.RateLimitError](err); ok {
		return max(primary.Rate.Reset.Sub(now)+time.Second, retryAfter(primary.Response)), true
	}
	if secondary, ok := errors.AsType[*gh.AbuseRateLimitError](err); ok {
		return retryAfter(secondary.Response), true
	}
	// The library knows a secondary limit only by a link in the body, which GitHub does not promise.
	if reply, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		wait, status := retryAfter(reply.Response), reply.Response.StatusCode
		return wait, status == http.StatusTooManyRequests ||
			status == http.StatusForbidden && (wait > 0 || strings.Contains(reply.Message, "rate limit"))
	}
	return 0, false
}

func retryAfter(response *http.Response) time.Duration {
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // Without one it is zero.
	return time.Duration(seconds) * time.Second
}

// statusOf gives the status with which GitHub refused a request. It is zero for a rate limit, and for any other error.
func statusOf(err error) int {
	reply, ok := errors.AsType[*gh.ErrorResponse](err)
	if _, limited := rateLimit(err, time.Time{}); !ok || limited {
		return 0
	}
	return reply.Response.StatusCode
}

// errNoAnswer is for a question about one issue that GitHub took and did not answer.
var errNoAnswer = errors.New("GitHub gave no answer")

func isMoved(err error) bool {
	_, moved := errors.AsType[*gh.RedirectionError](err)
	return moved
}

// isRefusal reports whether the error concerns one issue or task, so that the others can go on.
func isRefusal(err error) bool {
	_, ofGit := errors.AsType[*gitmirror.Error](err)
	return isMoved(err) || ofGit || op.AsError(err) != nil || errors.Is(err, errNoAnswer) ||
		slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone, http.StatusUnprocessableEntity}, statusOf(err))
}

func describe(err error) *string {
	if err == nil {
		return nil
	}
	return new(clip(oneLine(err.Error()), maxProblemBytes))
}
