package gitmirror

import (
	"encoding/base64"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Transport is how a repository is reached. Its values are git's names for them.
type Transport string

// The transports.
const (
	HTTPS Transport = "https"
	HTTP  Transport = "http"
	SSH   Transport = "ssh"
	Local Transport = "file"
)

// Remote is a repository, with what it takes to be let in.
type Remote struct {
	URL string
	// Secret is a token to send with Username over HTTP, or a private key for SSH.
	Username, Secret string
	KnownHosts       string
}

const (
	userPattern = `[A-Za-z0-9_][\w.-]*@`
	hostPattern = `[A-Za-z0-9][A-Za-z0-9.-]*`
	pathPattern = `[\w~/][\w~/.+%@-]*`
)

var (
	sshURL     = regexp.MustCompile(`^ssh://(` + userPattern + `)?` + hostPattern + `(:\d+)?/` + pathPattern + `$`)
	scpAddress = regexp.MustCompile(`^` + userPattern + hostPattern + `:` + pathPattern + `$`)
	branchPart = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]*$`)
)

// TransportOf accepts only addresses of which git can take no part for an option or a helper's name.
// Its errors do not repeat the address, which may hold a password.
func TransportOf(address string) (Transport, error) {
	if filepath.IsAbs(address) {
		return Local, nil
	}
	if sshURL.MatchString(address) || scpAddress.MatchString(address) {
		return SSH, nil
	}
	parsed, err := url.Parse(address)
	isWeb := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	switch {
	case err != nil || !isWeb || parsed.Hostname() == "" || strings.ContainsAny(address, " ?#"):
		return "", errors.New("must look like https://example.com/team/app.git, git@example.com:team/app.git or ssh://git@example.com/team/app.git")
	case parsed.User != nil:
		return "", errors.New("must hold no user name or password; give those as username and credential")
	default:
		return Transport(parsed.Scheme), nil
	}
}

// IsBranchName reports whether git takes the name for a branch's, and for nothing else.
func IsBranchName(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if !branchPart.MatchString(part) || strings.Contains(part, "..") || strings.HasSuffix(part, ".") || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return name != "HEAD"
}

// sshCommand uses nothing of the server's own user: no configuration, agent, key or known host.
const sshCommand = `ssh -F /dev/null -o BatchMode=yes -o IdentitiesOnly=yes -o IdentityAgent=none -o ConnectTimeout=20` +
	` -o ServerAliveInterval=20 -o StrictHostKeyChecking=yes -o GlobalKnownHostsFile=/dev/null` +
	` -o "UserKnownHostsFile=\"$CADENCE_SSH/known_hosts\"" -i "$CADENCE_SSH/key"`

// access gives the variables with which git reaches the remote. The secret goes in those or in
// files in dir, since anyone can read a process's arguments.
func (r Remote) access(dir string) ([]string, error) {
	transport, err := TransportOf(r.URL)
	if err != nil {
		return nil, err
	}
	env := []string{"GIT_ALLOW_PROTOCOL=" + string(transport)}
	switch {
	case transport == SSH:
		// ssh refuses a key whose last line is not ended, and a pasted one seldom is.
		return append(env, "GIT_SSH_COMMAND="+sshCommand, "GIT_SSH_VARIANT=ssh", "CADENCE_SSH="+dir), errors.Join(
			os.WriteFile(filepath.Join(dir, "key"), []byte(strings.TrimSpace(r.Secret)+"\n"), 0o600),
			os.WriteFile(filepath.Join(dir, "known_hosts"), []byte(r.KnownHosts+"\n"), 0o600))
	case transport != Local && r.Secret != "":
		return append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+r.basic()), nil
	default:
		return env, nil
	}
}

func (r Remote) basic() string {
	return base64.StdEncoding.EncodeToString([]byte(r.Username + ":" + strings.TrimSpace(r.Secret)))
}
