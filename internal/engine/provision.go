package engine

import (
	"context"
	"encoding/json"
	"maps"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/runtime"
)

// The variables through which an agent is given its vendor and its token.
const (
	envLLMToken    = "LLM_TOKEN"
	envLLMProvider = "LLM_PROVIDER"
)

func (tx *Tx) specOf(ctx context.Context, lease *db.Lease) (op.VersionSpec, error) {
	return tx.ofSetup(lease.WorkerVersionID, func() (op.VersionSpec, error) {
		version, err := tx.DB.WorkerVersionGet(ctx, lease.SpaceID, lease.WorkerVersionID)
		return version.Spec, err
	})
}

// provision checks, as a lease is dispatched, that its worker can have all that it needs, and
// chooses its LLM token. A *runtime.Refusal says what is missing.
func (tx *Tx) provision(ctx context.Context, lease *db.Lease) error {
	spec, err := tx.specOf(ctx, lease)
	if err != nil {
		return err
	}
	// An image that a version names cannot be deleted, so only the default can be missing.
	if lease.Runtime == op.RuntimeContainer && spec.ImageID == nil {
		if _, err := tx.imageRef(ctx, nil); err != nil {
			return err
		}
	}
	if _, err := tx.credentialValues(ctx, spec, lease.Runtime); err != nil {
		return err
	}
	if vendor := op.Value(spec.LLMVendor); vendor != "" {
		_, _, err = tx.serveLLMToken(ctx, lease, vendor, lease.Attempt+1, 0)
	}
	return err
}

func (tx *Tx) imageRef(ctx context.Context, id *int64) (string, error) {
	if id == nil {
		if tx.Engine.DefaultImage == "" {
			return "", refuseSpinUp("the version names no image and the instance has no default one; publish a version with an image_id")
		}
		return tx.Engine.DefaultImage, nil
	}
	image, err := tx.DB.ImageGet(ctx, tx.Space.ID, *id)
	if db.IsNoRows(err) {
		return "", refuseSpinUp("image %d no longer exists; publish a version with another image_id", *id)
	}
	return image.Ref, err
}

func (tx *Tx) container(ctx context.Context, imageID *int64, size op.Size) (runtime.Container, error) {
	memory, err := size.MemoryBytes()
	if err != nil {
		return runtime.Container{}, refuseSpinUp("the version's size cannot be used: %v", err)
	}
	image, err := tx.imageRef(ctx, imageID)
	return runtime.Container{Image: image, Millicpus: size.Millicpus(), MemoryBytes: memory}, err
}

// containers resolves the images, sizes and sidecars of the lease's version.
func (tx *Tx) containers(ctx context.Context, lease *db.Lease) (all runtime.Spec, err error) {
	spec, err := tx.specOf(ctx, lease)
	if err != nil {
		return all, err
	}
	if all.Container, err = tx.container(ctx, spec.ImageID, spec.Size); err != nil || len(spec.Services) == 0 {
		return all, err
	}
	credentials, err := tx.credentialValues(ctx, spec, lease.Runtime)
	if err != nil {
		return all, err
	}
	for _, service := range spec.Services {
		sidecar := runtime.Sidecar{Name: service.Name, Command: service.Command}
		sidecar.Env, sidecar.Secrets = splitEnv(service.Env, credentials)
		if sidecar.Container, err = tx.container(ctx, new(service.ImageID.ID()), service.Size); err != nil {
			return all, err
		}
		all.Sidecars = append(all.Sidecars, sidecar)
	}
	return all, nil
}

// payload gathers what the lease's worker is given at its claim.
func (tx *Tx) payload(ctx context.Context, lease *db.Lease) (payload op.Payload, err error) {
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return payload, err
	}
	spec, err := tx.specOf(ctx, lease)
	if err != nil {
		return payload, err
	}
	given, err := tx.grantTo(ctx, lease, spec)
	if err != nil {
		return payload, err
	}
	payload = op.Payload{
		Version: op.PayloadVersion{ID: lease.WorkerVersionID, Kind: pool.WorkerKind, VersionSpec: spec}, Debug: pool.Debug,
		HeartbeatIntervalSeconds: tx.Engine.HeartbeatInterval().Seconds(),
		ExpiresAt:                *lease.ExpiresAt, RemainingSeconds: lease.ExpiresAt.Sub(tx.Now).Seconds(),
		Model: op.Value(spec.Model), Effort: op.Value(spec.Effort), LLMBaseURL: given.LLMBaseURL,
	}
	payload.Env, payload.Secrets = workerEnv(spec, given)
	if payload.Skills, err = tx.pinnedSkills(ctx, spec.SkillVersionIDs); err != nil {
		return payload, err
	}
	if pool.WorkerKind == op.Classifier {
		input := op.Value(spec.Input)
		payload.Questions = append([]json.RawMessage{}, input.Questions...)
		if payload.Attachments, err = tx.namedAttachments(ctx, lease, input); err != nil {
			return payload, err
		}
	}
	if payload.Lease, err = tx.LeaseView(ctx, lease.ID); err != nil || lease.TaskID == nil {
		return payload, err
	}
	task, err := tx.TaskView(ctx, *lease.TaskID)
	payload.Task = &task
	if err != nil || pool.WorkerKind != op.Agent {
		return payload, err
	}
	briefing, err := tx.Briefing(ctx, task, pool.ID)
	payload.Briefing = &briefing
	return payload, err
}

func workerEnv(spec op.VersionSpec, given grant) (env map[string]string, secretNames []string) {
	env, secrets := splitEnv(spec.Env, given.Credentials)
	if given.LLMToken != "" {
		env[envLLMProvider], secrets[envLLMToken] = *spec.LLMVendor, given.LLMToken
	}
	maps.Copy(env, secrets)
	return env, sortedKeys(secrets)
}

func (tx *Tx) pinnedSkills(ctx context.Context, versionIDs []int64) (skills []op.PayloadSkill, err error) {
	if len(versionIDs) == 0 {
		return nil, nil
	}
	rows, err := tx.DB.AgentSkillVersionsPinned(ctx, tx.Space.ID, versionIDs)
	for _, row := range rows {
		skills = append(skills, op.PayloadSkill(row))
	}
	return skills, err
}
