package worker

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cadence/api/op"
)

// The variables through which a supervisor is given its lease, and passes it on to the work.
const (
	envPrefix    = "CADENCE_"
	envLeaseID   = "CADENCE_LEASE_ID"
	envToken     = "CADENCE_TOKEN"
	envTokenFile = "CADENCE_TOKEN_FILE"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// hostVariables are what an external pool's work inherits, besides LC_*: how to find programs,
// show text and reach the network. The rest of a person's environment is full of keys.
var hostVariables = []string{
	"PATH", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
}

// environment builds the work's variables. Later layers win: the lease's directories, what is
// inherited, the version's env, then the protocol's own.
func environment(inherited []string, lease Lease, payload op.Payload, dir *leaseDir) []string {
	env := map[string]string{}
	if dir.external {
		env["HOME"], env["TMPDIR"] = dir.path(homeDir), dir.path(tempDir)
	}
	for _, variable := range inherited {
		name, value, _ := strings.Cut(variable, "=")
		allowed := !dir.external || strings.HasPrefix(name, "LC_") ||
			slices.Contains(hostVariables, name) || slices.Contains(lease.PassEnv, name)
		if allowed && !strings.HasPrefix(name, envPrefix) {
			env[name] = value
		}
	}
	maps.Copy(env, payload.Env)
	maps.Copy(env, map[string]string{
		"PATH":                 dir.path(binDir) + ":" + cmp.Or(env["PATH"], defaultPath),
		"CADENCE_URL":          lease.URL,
		envToken:               lease.Token,
		envLeaseID:             strconv.FormatInt(lease.ID, 10),
		"CADENCE_SPACE":        payload.Lease.SpaceKey,
		"CADENCE_TASK_KEY":     op.Value(payload.Lease.TaskKey),
		"CADENCE_PAYLOAD_FILE": dir.path(payloadFile),
		"CADENCE_CONTROL_FILE": dir.path(controlFile),
	})

	var variables []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = append(variables, name+"="+env[name])
	}
	return variables
}
