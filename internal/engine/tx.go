package engine

import (
	"context"
	"errors"
	"time"

	"cadence/api/op"
	"cadence/db"
)

// Call is who is acting, and where.
type Call struct {
	Caller Caller
	// Space is zero for an operation on the instance. Under the lock it is read afresh.
	Space db.Space
	// Role is a person's role there.
	Role op.Role
	// StoppedWorkerOK lets through the token of a lease that has ended or deferred.
	StoppedWorkerOK bool
	// Once is set if the call has an Idempotency-Key.
	Once *Once
	// StillAllowed refuses a call that has waited, if its token or role has gone meanwhile.
	StillAllowed func(context.Context) error
}

// Tx is one operation's view of the record. Write gives one that holds the space's lock; Open
// gives one that holds nothing.
type Tx struct {
	Call
	Engine *Engine
	DB     *db.Queries
	// Now is read once the lock is held, so that times rise in commit order.
	Now time.Time

	conn *db.Tx
	// later is DB for writes that cannot be refused, which then go with the next statement.
	later *db.Queries
	// besideTasks is DB for statements that neither read nor change a task's row, which may then go
	// ahead of its save.
	besideTasks *db.Queries
	// actor is who the timeline names: the caller, or the system while rules act.
	actor string
	// serving are the waiting workers that the transaction has taken on.
	serving []*waitingWorker
	cache
	effects
	agenda
}

// Open begins an operation without a transaction or a lock. It may see the setup as of the space's
// SetupRevision, so a space that was not read just now must come without one.
func (e *Engine) Open(call Call) *Tx {
	reader := e.Reader()
	return &Tx{
		Call: call, Engine: e, DB: reader, later: reader, besideTasks: reader, Now: e.Now(), actor: call.Caller.Actor(), cache: newCache(),
	}
}

// Write runs do in one transaction under the space's lock, then all that follows from it.
func (e *Engine) Write(ctx context.Context, call Call, do func(*Tx) error) error {
	done, err := e.awaitTurn(ctx, call.Space.ID)
	if err != nil {
		return err
	}
	defer done()
	conn, err := e.Store.Begin(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	tx := e.Open(call)
	tx.conn, tx.DB, tx.later, tx.besideTasks = conn, db.New(conn), conn.Later(), conn.Beside(db.Tasks)
	if err := tx.lock(ctx); err != nil {
		return err
	}
	var refusal error
	if err := do(tx); err != nil {
		kept, ok := errors.AsType[keptRefusal](err)
		if !ok {
			return err
		}
		refusal = kept.refusal
	}
	defer tx.answerWorkers(false)
	if err := tx.conclude(ctx); err != nil {
		return err
	}
	// A caller who hangs up now must not leave us unsure whether there is anyone to wake.
	if err := conn.Commit(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	tx.answerWorkers(true)
	e.Bus.Publish(tx.topics...)
	return refusal
}

// AsSystem runs a transaction in a space on Cadence's own behalf.
func (e *Engine) AsSystem(ctx context.Context, spaceID int64, do func(*Tx) error) error {
	return e.Write(ctx, Call{Space: db.Space{ID: spaceID}}, do)
}

// Locked runs a transaction for an operation that began without one.
func (tx *Tx) Locked(ctx context.Context, do func(*Tx) error) error {
	return tx.Engine.Write(ctx, tx.Call, do)
}

func (tx *Tx) lock(ctx context.Context) (err error) {
	switch {
	case tx.Space.ID == 0:
		return nil
	case tx.Caller.Lease != nil:
		err = tx.lockAsWorker(ctx)
	default:
		tx.Space, err = tx.DB.SpaceLock(ctx, tx.Space.ID)
	}
	tx.Now = tx.Engine.Now()
	tx.Wake(SpaceTopic(tx.Space.ID))
	return err
}

// lockAsWorker reads the lease again, which may have ended or been dispatched anew while this call queued for the lock.
func (tx *Tx) lockAsWorker(ctx context.Context) error {
	if err := tx.later.SpaceLockOnly(ctx, tx.Space.ID); err != nil {
		return err
	}
	row, err := tx.DB.LeaseWithSpace(ctx, tx.Caller.Lease.ID)
	if err != nil {
		return err
	}
	if row.Lease.Attempt != tx.Caller.Lease.Attempt || (!row.Lease.State.Working() && !tx.StoppedWorkerOK) {
		return ErrDeadToken
	}
	tx.Space, tx.Caller.Lease = row.Space, &row.Lease
	return nil
}

// keptRefusal refuses a call and yet commits what it did, as when a refused claim ends its lease.
type keptRefusal struct{ refusal *op.Error }

func (k keptRefusal) Error() string { return k.refusal.Error() }

// Attempt runs do in a savepoint. If do fails, all that it did is undone and the transaction can
// go on; tasks that were loaded before must be loaded again. The second error is the
// transaction's own, after which it cannot.
func (tx *Tx) Attempt(ctx context.Context, do func() error) (failure, err error) {
	effectsBefore, agendaBefore := tx.effects, tx.agenda
	if failure, err = tx.conn.Attempt(ctx, do); failure != nil {
		tx.cache, tx.effects, tx.agenda = newCache(), effectsBefore, agendaBefore
	}
	return failure, err
}

// actAsSystem has the timeline name Cadence itself until the function that it returns is called.
func (tx *Tx) actAsSystem() (restore func()) {
	before := tx.actor
	tx.actor = System
	return func() { tx.actor = before }
}

// actAsWorker makes the lease's worker the caller until the function that it returns is called.
func (tx *Tx) actAsWorker(lease *db.Lease) (restore func()) {
	caller, role, actor := tx.Caller, tx.Role, tx.actor
	tx.Caller, tx.Role, tx.actor, tx.reach = Caller{Lease: lease}, "", poolActor(lease.PoolID), nil
	return func() { tx.Caller, tx.Role, tx.actor, tx.reach = caller, role, actor, nil }
}

// Actor returns who is acting, as user:<id>, pool:<id> or system.
func (tx *Tx) Actor() string { return tx.actor }
