package db

import "github.com/jackc/pgx/v5/pgconn"

// setupChanged is the SQLSTATE with which the function note_setup_change tells of its call.
const setupChanged = "CD001"

func countSetupChanges(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Code == setupChanged {
		conn.CustomData()[setupChanged] = setupChanges(conn) + 1
	}
}

func setupChanges(conn *pgconn.PgConn) int {
	count, _ := conn.CustomData()[setupChanged].(int)
	return count
}

// SetupChanges counts the rows of spaces' setups that the transaction has changed so far.
func (t *Tx) SetupChanges() int { return setupChanges(t.conn.Conn().PgConn()) }
