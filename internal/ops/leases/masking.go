package leases

import (
	"context"
	"io"
	"strings"

	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/redact"
)

// maskChunk masks the next chunk of a log that so far ends at an offset. Of a secret that began in
// an earlier chunk, which readers may have seen, it masks the rest.
func maskChunk(ctx context.Context, tx *engine.Tx, lease *db.Lease, text string, offset int64) (string, error) {
	if text == "" {
		return "", nil
	}
	secrets, err := tx.SecretsOf(ctx, lease)
	if err != nil {
		return "", err
	}
	var earlier []string
	if givenAny := len(secrets) > 1; givenAny && offset > 0 {
		if earlier, err = tx.DB.LeaseLogTail(ctx, db.LeaseLogTailParams{LeaseID: lease.ID, EndOffset: offset, Reach: longestSpelling(secrets)}); err != nil {
			return "", err
		}
	}
	// Writing to a Builder never fails.
	var masked strings.Builder
	stream := redact.New(secrets...).Writer(&masked)
	_, _ = io.WriteString(stream, strings.Join(earlier, ""))
	_ = stream.Flush()
	masked.Reset()
	_, _ = io.WriteString(stream, text)
	_ = stream.Close()
	return masked.String(), nil
}

// longestSpelling bounds how long any of the secrets can be in a log, even escaped twice for JSON.
func longestSpelling(secrets []string) (longest int64) {
	const growth = len(`\\u0000`)
	for _, secret := range secrets {
		longest = max(longest, int64(len(secret)*growth))
	}
	return longest
}
