// Package embedded holds the servers that let Cadence run with no set-up. Each
// is a package of its own, so that using one does not link the others:
//
//   - datadir claims the directory in which they keep their state.
//   - postgres runs a PostgreSQL server as a child process.
//   - temporal runs the Temporal server in this process, stored in PostgreSQL.
//   - temporalui serves the web UI of any Temporal server.
//
// Start them in that order, and close them in the reverse.
package embedded
