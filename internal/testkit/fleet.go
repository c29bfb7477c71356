package testkit

import "cadence/api/op"

// The vendor and model that Agent chooses.
const (
	Vendor = "anthropic"
	Model  = "claude-sonnet-5-5"
)

// Draft registers a worker, if its key is new, and starts a draft that can be published as it is.
func (k *Kit) Draft(kind op.WorkerKind, key string, adjust ...func(*op.VersionFields)) op.WorkerVersion {
	k.T.Helper()
	k.Admin.Do(op.WorkersRegister, op.WorkerRegister{Kind: kind, Key: key, Name: key})
	fields := map[op.WorkerKind]op.VersionFields{
		op.Runner: {Command: op.Set("true")},
		op.Agent:  {InitialPrompt: op.Set("Do the task."), LLMVendor: op.Set(Vendor), Model: op.Set(Model)},
	}[kind]
	for _, change := range adjust {
		change(&fields)
	}
	return k.Admin.Do(op.WorkerVersionsCreateDraft, op.VersionCreate{WorkerID: op.Ref(key), VersionFields: fields})
}

// Publish makes a draft ready.
func (k *Kit) Publish(draft op.WorkerVersion) op.WorkerVersion {
	k.T.Helper()
	return k.Admin.Do(op.WorkerVersionsPublish, op.VersionRef{ID: draft.ID})
}

// Runner publishes the next version of a runner, whose command is "true" unless adjusted.
func (k *Kit) Runner(key string, adjust ...func(*op.VersionFields)) op.WorkerVersion {
	k.T.Helper()
	return k.Publish(k.Draft(op.Runner, key, adjust...))
}

// Agent publishes the next version of an agent. Its leases start only if Vendor has a token.
func (k *Kit) Agent(key string, adjust ...func(*op.VersionFields)) op.WorkerVersion {
	k.T.Helper()
	return k.Publish(k.Draft(op.Agent, key, adjust...))
}

// Classifier publishes the next version of a classifier, with no input or output unless adjusted.
func (k *Kit) Classifier(key string, adjust ...func(*op.VersionFields)) op.WorkerVersion {
	k.T.Helper()
	return k.Publish(k.Draft(op.Classifier, key, adjust...))
}

// Pool creates an external pool of size 1. Unless it is given a version, it pins a new runner whose
// key is the pool's name.
func (k *Kit) Pool(name string, adjust ...func(*op.PoolCreate)) op.Pool {
	k.T.Helper()
	return k.newPool(name, k.Runner, adjust)
}

// AgentPool is Pool with a new agent.
func (k *Kit) AgentPool(name string, adjust ...func(*op.PoolCreate)) op.Pool {
	k.T.Helper()
	return k.newPool(name, k.Agent, adjust)
}

// ClassifierPool is Pool with a new classifier.
func (k *Kit) ClassifierPool(name string, adjust ...func(*op.PoolCreate)) op.Pool {
	k.T.Helper()
	return k.newPool(name, k.Classifier, adjust)
}

func (k *Kit) newPool(name string, publish func(string, ...func(*op.VersionFields)) op.WorkerVersion, adjust []func(*op.PoolCreate)) op.Pool {
	k.T.Helper()
	in := op.PoolCreate{Size: 1, Runtime: op.RuntimeExternal, Name: &name}
	for _, change := range adjust {
		change(&in)
	}
	if in.WorkerVersionID == 0 {
		in.WorkerVersionID = publish(name).ID
	}
	return k.Admin.Do(op.PoolsCreate, in)
}

// Pinning gives a new pool its version.
func Pinning(version op.WorkerVersion) func(*op.PoolCreate) {
	return func(in *op.PoolCreate) { in.WorkerVersionID = version.ID }
}

// Sized gives a new pool its size.
func Sized(size int32) func(*op.PoolCreate) {
	return func(in *op.PoolCreate) { in.Size = size }
}

// Scoped gives a new pool its lease scopes.
func Scoped(scopes ...op.LeaseScope) func(*op.PoolCreate) {
	return func(in *op.PoolCreate) { in.LeaseScopes = &scopes }
}

// InContainers has the server start a new pool's workers.
func InContainers(in *op.PoolCreate) { in.Runtime = op.RuntimeContainer }

// RewriteSpec changes a version behind the operations' back, as one from an older install might be.
func (k *Kit) RewriteSpec(version op.WorkerVersion, change func(*op.VersionSpec)) {
	k.T.Helper()
	change(&version.VersionSpec)
	k.Exec(`UPDATE worker_versions SET spec = $2 WHERE id = $1`, version.ID, version.VersionSpec)
}
