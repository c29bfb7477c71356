package db_test

import (
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"

	"cadence/db"
)

func TestAnOutageIsToldFromAMistake(t *testing.T) {
	for err, want := range map[error]bool{
		pgconn.ErrConnClosed: true, io.ErrUnexpectedEOF: true, net.ErrClosed: true, &pgconn.PgError{Code: "57P03"}: true,
		pgx.ErrNoRows: false, &pgconn.PgError{Code: "23505"}: false,
	} {
		assert.Equal(t, want, db.IsUnavailable(fmt.Errorf("query: %w", err)), "%v", err)
	}
}
