package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cadence/api/client"
	"cadence/internal/worker"
)

const (
	defaultURL = "http://127.0.0.1:7420"
	// answerTimeout is well over the longest that an operation may be asked to wait.
	answerTimeout = 2 * time.Minute
)

// settings say which server to call, as whom, and in which space.
type settings struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	Space string `json:"space,omitempty"`
}

// settings takes each value from its flag, else the environment, else the stored login. A login's
// token and space count only for the URL that they were stored with.
func (a *app) settings() (settings, error) {
	given := settings{
		URL:   cmp.Or(a.server, os.Getenv("CADENCE_URL")),
		Token: strings.TrimSpace(os.Getenv("CADENCE_TOKEN")),
		Space: cmp.Or(a.space, os.Getenv("CADENCE_SPACE")),
	}
	stored, err := readLogin()
	if err != nil && given.Token == "" {
		return settings{}, err
	}
	if given.URL, err = serverURL(cmp.Or(given.URL, stored.URL, defaultURL)); err != nil {
		return settings{}, err
	}
	if given.URL == stored.URL {
		given.Token, given.Space = cmp.Or(given.Token, stored.Token), cmp.Or(given.Space, stored.Space)
	}
	return given, nil
}

func (a *app) workerSettings() (worker.Settings, error) {
	resolved, err := a.settings()
	return worker.Settings(resolved), err
}

func serverURL(text string) (string, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" ||
		parsed.User != nil || strings.ContainsAny(text, "?#") {
		return "", usagef("the server's URL must look like %s or https://cadence.example.com", defaultURL)
	}
	return strings.TrimRight(parsed.String(), "/"), nil
}

func (s settings) client() *client.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	c := client.New(s.URL, s.Token)
	c.Transport = transport
	return c
}

func loginPath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "cadence", "login.json"), err
}

// readLogin gives empty settings to a user who has not logged in, or who has no home to do it in.
func readLogin() (stored settings, err error) {
	path, homeless := loginPath()
	if homeless != nil {
		return settings{}, nil //nolint:nilerr // Containers often have no HOME.
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings{}, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		return settings{}, fmt.Errorf("cannot read %s (%w); run 'cadence login' to replace it", path, err)
	}
	return stored, nil
}

// writeLogin replaces the file whole, so that it is the owner's alone whatever was there before.
func writeLogin(login settings) (path string, err error) {
	if path, err = loginPath(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "login-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(login), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}
