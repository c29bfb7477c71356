package github

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/internal/engine"
)

const (
	requestTimeout = time.Minute
	// tokenMargin is how long before it expires an App's token is replaced. It outlasts a sync and the wait after it.
	tokenMargin = engine.SyncTimeout + longestWait + 5*time.Minute
)

// signIn makes the run's client. For an App it also keeps a live token in the record, where git finds it.
func (r *run) signIn(ctx context.Context) (err error) {
	var token string
	if r.AppID == 0 {
		r.connection.Token = nil
		if token, err = r.secret(ctx); strings.Contains(token, "PRIVATE KEY") {
			return fmt.Errorf("credential %q holds a private key, not a token; give its App's id too", r.Credential)
		}
	} else {
		token, err = r.installationToken(ctx)
	}
	if err == nil {
		r.api, err = r.client(token)
	}
	return err
}

func (r *run) secret(ctx context.Context) (string, error) {
	secret, err := r.read().RepositoryCredential(ctx, r.Credential, r.connection.SetByInstanceAdmin)
	return strings.TrimSpace(secret), err
}

func (r *run) client(token string) (*gh.Client, error) {
	api := r.URL + "/api/v3/"
	if strings.EqualFold(r.URL, op.DefaultGitHubURL) {
		api = "https://api.github.com/"
	}
	return gh.NewClient(
		gh.WithHTTPClient(&http.Client{Transport: r.transport, CheckRedirect: r.Client.CheckRedirect, Timeout: requestTimeout}),
		gh.WithURLs(&api, &api), gh.WithAuthToken(token), gh.WithUserAgent("cadence/"+op.BuildVersion()), gh.WithRateLimitRedirectionalEndpoints(),
	)
}

func (r *run) installationToken(ctx context.Context) (string, error) {
	// This comes first, so that revoking the key's credential stops the connection at once.
	app, err := r.appClient(ctx)
	if err != nil {
		return "", err
	}
	c := &r.connection
	if op.Value(c.TokenExpiresAt).Sub(r.Engine.Now()) > tokenMargin {
		if token, err := r.Engine.Keys.Open(engine.SealedGitHubToken, c.Token); err == nil {
			return string(token), nil
		}
	}
	installation, _, err := app.Apps.GetRepositoryInstallation(ctx, r.owner, r.name)
	if err != nil {
		return "", fmt.Errorf("find the App's installation on %s: %w", r.Repository, err)
	}
	fresh, _, err := app.Apps.CreateInstallationToken(ctx, installation.GetID(), &gh.InstallationTokenOptions{Repositories: []string{r.name}})
	if err != nil {
		return "", fmt.Errorf("get a token for the App: %w", err)
	}
	c.Token, c.TokenExpiresAt = r.Engine.Keys.Seal(engine.SealedGitHubToken, []byte(fresh.GetToken())), new(fresh.GetExpiresAt().Time)
	return fresh.GetToken(), r.record(ctx)
}

// appClient calls as the App itself, for the next few minutes.
func (r *run) appClient(ctx context.Context) (*gh.Client, error) {
	pem, err := r.secret(ctx)
	if err != nil {
		return nil, err
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(pem))
	if err != nil {
		return nil, fmt.Errorf("credential %q must hold the App's private key, as the .pem file that GitHub gave: %w", r.Credential, err)
	}
	// GitHub allows ten minutes, and its clock may differ from ours either way.
	now := r.Engine.Now()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: strconv.FormatInt(r.AppID, 10), IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(8 * time.Minute)),
	}).SignedString(key)
	if err != nil {
		return nil, err
	}
	return r.client(signed)
}

// isSelf reports whether the connection writes under the author's name.
func (r *run) isSelf(ctx context.Context, author *gh.User) (bool, error) {
	if r.AppID == 0 {
		user, _, err := r.api.Users.Get(ctx, "")
		return strings.EqualFold(user.GetLogin(), author.GetLogin()), err
	}
	client, err := r.appClient(ctx)
	if err != nil {
		return false, err
	}
	app, _, err := client.Apps.Get(ctx, "")
	return strings.EqualFold(app.GetSlug()+"[bot]", author.GetLogin()), err
}
