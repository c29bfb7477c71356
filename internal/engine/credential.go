package engine

import (
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/runtime"
)

// What a secret is sealed as. It opens only as the same thing.
const (
	SealedCredential   = "credential"
	SealedLLMToken     = "llm token"
	sealedLeaseSecrets = "lease secrets"
)

// CredentialIsLive reports whether the name means a live credential in the space: one of its own,
// or one of the instance's that it may use.
func (tx *Tx) CredentialIsLive(ctx context.Context, name string) (bool, error) {
	found, err := tx.DB.CredentialsResolve(ctx, tx.Space.ID, []string{name})
	return len(found) > 0, err
}

func refuseSpinUp(format string, args ...any) error {
	return &runtime.Refusal{Reason: fmt.Sprintf(format, args...)}
}

// sidecarsOf gives none for an external pool, whose worker starts none.
func sidecarsOf(spec op.VersionSpec, where op.Runtime) []op.Service {
	if where == op.RuntimeExternal {
		return nil
	}
	return spec.Services
}

// credentialNames lists the credentials that a version's worker and sidecars declare.
func credentialNames(spec op.VersionSpec, where op.Runtime) (names []string) {
	declared := slices.Clone(spec.Env)
	for _, sidecar := range sidecarsOf(spec, where) {
		declared = append(declared, sidecar.Env...)
	}
	for _, variable := range declared {
		if variable.Source == op.EnvCredential {
			names = append(names, variable.Credential)
		}
	}
	return names
}

// credentialValues opens those credentials, by name.
func (tx *Tx) credentialValues(ctx context.Context, spec op.VersionSpec, where op.Runtime) (map[string]string, error) {
	names := credentialNames(spec, where)
	if len(names) == 0 {
		return nil, nil
	}
	found, err := tx.DB.CredentialsResolve(ctx, tx.Space.ID, names)
	if err != nil {
		return nil, err
	}
	values := make(map[string]string, len(names))
	for _, name := range names {
		i := slices.IndexFunc(found, func(c db.Credential) bool { return c.Name == name })
		if i < 0 {
			return nil, refuseSpinUp("there is no live credential %q for this space; add it with credentials_create", name)
		}
		if where == op.RuntimeExternal && !found[i].AllowExternal {
			return nil, refuseSpinUp(
				"the instance's credential %q does not reach external pools; set its allow_external, or give the space its own", name)
		}
		value, err := tx.Engine.Keys.Open(SealedCredential, found[i].Sealed)
		if err != nil {
			return nil, refuseSpinUp("credential %q cannot be decrypted; restore the encryption key, or give it a new value", name)
		}
		values[name] = string(value)
	}
	return values, nil
}

// splitEnv gives the declared variables their values, keeping apart those that are secret.
func splitEnv(declared []op.EnvVar, credentials map[string]string) (literals, secrets map[string]string) {
	literals, secrets = map[string]string{}, map[string]string{}
	for _, variable := range declared {
		if variable.Source == op.EnvCredential {
			secrets[variable.Name] = credentials[variable.Credential]
		} else {
			literals[variable.Name] = variable.Value
		}
	}
	return literals, secrets
}
