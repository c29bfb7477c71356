package pipeline

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/ops/attachments"
	"cadence/internal/ops/classifiers"
	"cadence/internal/ops/leases"
	"cadence/internal/ops/secrets"
)

func init() {
	owners[op.NounCredential] = func(ctx context.Context, q *db.Queries, id int64) (*int64, error) { return q.CredentialOwner(ctx, id) }
	owners[op.NounLLMProvider] = func(ctx context.Context, q *db.Queries, id int64) (*int64, error) { return q.LLMProviderOwner(ctx, id) }
	owners[op.NounLLMToken] = func(ctx context.Context, q *db.Queries, id int64) (*int64, error) { return q.LLMTokenOwner(ctx, id) }

	bind(op.CredentialsCreate, secrets.CreateCredential)
	bind(op.CredentialsList, secrets.ListCredentials)
	bind(op.CredentialsGet, secrets.GetCredential)
	bind(op.CredentialsUpdate, secrets.UpdateCredential)
	bind(op.CredentialsRevoke, secrets.RevokeCredential)

	bind(op.LLMProvidersRegister, secrets.RegisterProvider)
	bind(op.LLMProvidersList, secrets.ListProviders)
	bind(op.LLMProvidersGet, secrets.GetProvider)
	bind(op.LLMProvidersUpdate, secrets.UpdateProvider)
	bind(op.LLMProvidersDelete, secrets.DeleteProvider)
	bind(op.LLMTokensCreate, secrets.CreateToken)
	bind(op.LLMTokensList, secrets.ListTokens)
	bind(op.LLMTokensUpdate, secrets.UpdateToken)
	bind(op.LLMTokensRelease, secrets.ReleaseToken)
	bind(op.LLMTokensRevoke, secrets.RevokeToken)
	bind(op.LeaseReportUsage, leases.ReportUsage)
	bind(op.LeaseReportLLMToken, leases.ReportLLMToken)

	bind(op.AttachmentsCreate, attachments.Create)
	bind(op.AttachmentsGet, attachments.Get)
	bind(op.AttachmentsList, attachments.List)
	bind(op.AttachmentsDelete, attachments.Delete)
	bind(op.WorkerVersionsRenderOutput, classifiers.RenderOutput)
}
