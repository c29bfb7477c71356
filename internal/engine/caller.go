package engine

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"cadence/api/op"
	"cadence/db"
)

// System is the actor that the timeline names when Cadence itself acts.
const System = "system"

// Caller is who presented a token. At most one of User, Pool, Lease and Forge is set; none is for
// the system and for a caller with no token.
type Caller struct {
	User *db.User
	// Pool is set for a pool's token, which can only acquire that pool's leases.
	Pool *db.Pool
	// Lease is set for a worker.
	Lease *db.Lease
	// Forge names the forge whose connection is acting. No token gives it.
	Forge string
	// Again checks the token afresh.
	Again func(context.Context) (Caller, error)
}

// Actor returns how the timeline names the caller.
func (c Caller) Actor() string {
	switch {
	case c.User != nil:
		return fmt.Sprint("user:", c.User.ID)
	case c.Pool != nil:
		return poolActor(c.Pool.ID)
	case c.Lease != nil:
		return poolActor(c.Lease.PoolID)
	case c.Forge != "":
		return c.Forge
	default:
		return System
	}
}

func poolActor(id int64) string { return fmt.Sprint("pool:", id) }

// A token's prefix says what it is, to us and to secret scanners.
const (
	UserTokenPrefix  = "cdu_"
	PoolTokenPrefix  = "cdp_"
	leaseTokenPrefix = "cdl_"
)

var (
	// ErrDeadToken refuses a worker whose turn is over.
	ErrDeadToken    = op.Unauthorized("this token's lease has ended or been deferred")
	errUnknownToken = op.Unauthorized("the token is not valid")
)

// NewToken makes an API token, and the hash that is all we store of it.
func NewToken(prefix string) (token string, hash []byte) {
	token = prefix + strings.ToLower(rand.Text())
	return token, HashToken(token)
}

// HashToken returns what is stored of a token. Tokens are random, so a fast hash is enough.
func HashToken(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}

// leaseToken derives the token of the lease's present dispatch, so that starting a worker can be
// repeated. The nonce keeps an old copy of the database from yielding later tokens.
func (e *Engine) leaseToken(lease *db.Lease) string {
	mac := hmac.New(sha256.New, e.leaseKey)
	_, _ = fmt.Fprint(mac, lease.ID, " ", lease.Attempt, " ", lease.TokenNonce)
	return fmt.Sprintf("%s%d_%s", leaseTokenPrefix, lease.ID, hex.EncodeToString(mac.Sum(nil)[:20]))
}

// Authenticate finds who holds a token. A lease's token is recognised even after the lease has
// ended; what it may still do then is for the caller to decide.
func (e *Engine) Authenticate(ctx context.Context, token string) (Caller, error) {
	caller, err := e.holderOf(ctx, token)
	if db.IsNoRows(err) {
		return Caller{}, errUnknownToken
	}
	return caller, err
}

func (e *Engine) holderOf(ctx context.Context, token string) (Caller, error) {
	if strings.HasPrefix(token, leaseTokenPrefix) {
		lease, err := e.leaseOfToken(ctx, token)
		return Caller{Lease: &lease}, err
	}
	if strings.HasPrefix(token, PoolTokenPrefix) {
		pool, err := e.Reader().APITokenPool(ctx, HashToken(token))
		return Caller{Pool: &pool}, err
	}
	user, err := e.Reader().APITokenUser(ctx, HashToken(token))
	return Caller{User: &user}, err
}

func leaseIDIn(token string) int64 {
	id, _, _ := strings.Cut(strings.TrimPrefix(token, leaseTokenPrefix), "_")
	return op.Ref(id).ID()
}

func (e *Engine) isTokenOf(lease *db.Lease, token string) bool {
	return lease.Attempt > 0 && hmac.Equal([]byte(token), []byte(e.leaseToken(lease)))
}

func (e *Engine) leaseOfToken(ctx context.Context, token string) (db.Lease, error) {
	id := leaseIDIn(token)
	leases, err := e.leases.Do(ctx, id)
	for i := range leases {
		if lease := &leases[i]; lease.ID == id && e.isTokenOf(lease, token) {
			return *lease, nil
		}
	}
	return db.Lease{}, cmp.Or[error](err, errUnknownToken)
}

func (e *Engine) readLeases(ctx context.Context, ids []int64) ([]db.Lease, error) {
	return db.New(e.Store.Pulses).LeasesGet(ctx, ids)
}
