package db

import (
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// IsNoRows reports whether a query that gives one row found none.
func IsNoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Violates reports whether err is a breach of the named constraint.
func Violates(err error, constraint string) bool {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refused.ConstraintName == constraint
}

// IsUnavailable reports whether err means that the database could not be reached or is stopping.
func IsUnavailable(err error) bool {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The classes for connection failures, exhausted resources and shutdowns.
		return strings.HasPrefix(refused.Code, "08") || strings.HasPrefix(refused.Code, "53") || strings.HasPrefix(refused.Code, "57P")
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
