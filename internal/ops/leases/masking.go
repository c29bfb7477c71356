package leases

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/redact"
)

// Our supervisor masks secrets before it sends anything. This is for workers that do without it.

func maskText(ctx context.Context, tx *engine.Tx, lease *db.Lease, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	secrets, err := tx.SecretsOf(ctx, lease)
	return redact.New(secrets...).String(text), err
}

func maskReport(ctx context.Context, tx *engine.Tx, lease *db.Lease, report op.Report) (op.Report, error) {
	if report.Reason == "" && len(report.Details) == 0 {
		return report, nil
	}
	secrets, err := tx.SecretsOf(ctx, lease)
	redactor := redact.New(secrets...)
	report.Reason, report.Details = redactor.String(report.Reason), maskJSON(redactor, report.Details)
	return report, err
}

// maskJSON masks a valid document's texts as they read once decoded, and any number that is a
// secret. Every other byte stays as it was.
func maskJSON(redactor *redact.Redactor, document json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var masked json.RawMessage
	var copied int64
	for {
		before := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			return append(masked, document[copied:]...)
		}
		if replacement, changed := maskToken(redactor, token); changed {
			separator := len(document[before:]) - len(bytes.TrimLeft(document[before:], " \t\r\n,:"))
			quoted, _ := json.Marshal(replacement) // Text always encodes.
			masked = append(append(masked, document[copied:before+int64(separator)]...), quoted...)
			copied = decoder.InputOffset()
		}
	}
}

func maskToken(redactor *redact.Redactor, token json.Token) (masked string, changed bool) {
	switch value := token.(type) {
	case string:
		masked = redactor.String(value)
		return masked, masked != value
	case json.Number:
		return redact.Mask, redactor.String(string(value)) == redact.Mask
	default:
		return "", false
	}
}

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
