package testkit

import "cadence/api/op"

// Credential stores a credential in the kit's space.
func (k *Kit) Credential(name, value string) op.Credential {
	k.T.Helper()
	return k.Admin.Do(op.CredentialsCreate, op.CredentialCreate{Name: name, Value: value})
}

// LLMToken adds a token to the space's registration of Vendor, which it makes if there is none.
func (k *Kit) LLMToken(token string, adjust ...func(*op.LLMTokenCreate)) op.LLMToken {
	k.T.Helper()
	provider := k.Admin.Do(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: Vendor})
	in := op.LLMTokenCreate{ProviderID: op.ID(provider.ID), Token: token}
	for _, change := range adjust {
		change(&in)
	}
	return k.Admin.Do(op.LLMTokensCreate, in)
}

// SecretEnv declares a variable whose value is a credential's.
func SecretEnv(name, credential string) op.EnvVar {
	return op.EnvVar{Name: name, Source: op.EnvCredential, Credential: credential}
}

// WithEnv gives a new version its environment.
func WithEnv(env ...op.EnvVar) func(*op.VersionFields) {
	return func(fields *op.VersionFields) { fields.Env = &env }
}

// Attach adds a file to a task.
func (k *Kit) Attach(task op.Task, name, content string) op.Attachment {
	k.T.Helper()
	return k.Admin.Do(op.AttachmentsCreate, op.AttachmentCreate{OfTask: OfTask(task), Name: name, Content: []byte(content)})
}

// Payload claims the worker's lease, for the first time or again.
func (w *Worker) Payload() op.Payload {
	w.Kit.T.Helper()
	return w.Do(op.LeaseClaim, op.LeaseRef{})
}

// Staff makes a workflow, named after the pool, whose one stage the pool works. It returns the
// workflow's key.
func (k *Kit) Staff(pool op.Pool) string {
	k.T.Helper()
	workflow := k.Workflow(pool.Name, "work")
	k.Assign(op.ID(workflow.Stages[0].ID), pool.ID)
	return workflow.Key
}
