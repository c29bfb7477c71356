package db

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

const foreignKeyViolation = "23503"

// ReferringTable returns the table whose foreign key err is a breach of, or "" for any other error.
func ReferringTable(err error) string {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == foreignKeyViolation {
		return refused.TableName
	}
	return ""
}
