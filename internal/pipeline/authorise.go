package pipeline

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// owners finds the space that a row belongs to. Nil means the instance.
var owners = map[op.Noun]func(ctx context.Context, q *db.Queries, id int64) (*int64, error){}

// admit refuses a kind of caller that can never call the operation.
func admit(caller Caller, decl *op.Decl) error {
	access := decl.Access
	switch {
	case access.Anyone:
	case caller.User != nil:
		if access.Role == "" {
			return op.Forbidden("only a lease's own token can call %s", decl.Name)
		}
	case caller.Pool != nil:
		if !access.PoolTokens {
			return op.Forbidden("a pool's token can only acquire that pool's leases")
		}
	case caller.Lease == nil:
		return op.Unauthorized("a token is needed: send it as Authorization: Bearer <token>")
	case !caller.Lease.State.Working() && !access.EndedWorkers:
		return engine.ErrDeadToken
	case !access.Workers:
		return op.Forbidden("a lease's token cannot call %s", decl.Name)
	}
	return nil
}

// authorise finds the space that a call is in, and checks a person's role there.
func (p *Pipeline) authorise(ctx context.Context, caller Caller, decl *op.Decl, field func(string) string) (engine.Call, error) {
	call := engine.Call{Caller: caller, StoppedWorkerOK: decl.Access.EndedWorkers}
	var err error
	hidden := op.NotFound("space", field("space_key"))
	if decl.Access.Level != op.InstanceLevel {
		if call.Space, hidden, err = p.locate(ctx, caller, decl, field); err != nil {
			return call, err
		}
	}
	call.Role, err = p.roleIn(ctx, caller, decl, call.Space, hidden)
	return call, err
}

// reauthorise checks a call that has waited as if it had only now arrived.
func (p *Pipeline) reauthorise(ctx context.Context, caller Caller, decl *op.Decl, space db.Space) (err error) {
	if caller.Again != nil {
		if caller, err = caller.Again(ctx); err != nil {
			return err
		}
	}
	if err := admit(caller, decl); err != nil {
		return err
	}
	_, err = p.roleIn(ctx, caller, decl, space, op.NotFound("space", space.Key))
	return err
}

// roleIn gives a person's role, if it is enough for the operation. Other callers have none.
func (p *Pipeline) roleIn(ctx context.Context, caller Caller, decl *op.Decl, space db.Space, hidden *op.Error) (op.Role, error) {
	needed := decl.Access.Role
	switch {
	case caller.User == nil || decl.Access.Anyone:
		return "", nil
	case caller.User.InstanceAdmin:
		return op.RoleAdmin, nil
	case space.ID == 0 && (needed == op.RoleAdmin || decl.Access.Level == op.EitherLevel):
		return "", op.Forbidden("%s needs an instance admin%s", decl.Name, orASpace(decl))
	case space.ID == 0:
		return op.RoleWrite, nil
	}
	role, err := p.engine.Reader().MemberRole(ctx, space.ID, caller.User.ID)
	if db.IsNoRows(err) {
		return "", hidden
	}
	if err == nil && !role.Includes(needed) {
		err = op.Forbidden("%s needs the %s role in space %s, and yours is %s", decl.Name, needed, space.Key, role)
	}
	return role, err
}

func orASpace(decl *op.Decl) string {
	if decl.Access.Level == op.EitherLevel {
		return ", unless it is called in a space"
	}
	return ""
}

// locate returns the call's space, with the refusal that hides it from someone who has no role there.
func (p *Pipeline) locate(ctx context.Context, caller Caller, decl *op.Decl, field func(string) string) (db.Space, *op.Error, error) {
	key := field("space_key")
	hidden := op.NotFound("space", key)
	var spaceID int64
	switch via := decl.Access.Via; {
	case caller.Lease != nil:
		spaceID = caller.Lease.SpaceID
		if key == "" && decl.Effect != op.Reads {
			// A transaction reads the space as it locks it, and a heartbeat has no use for it.
			return db.Space{ID: spaceID}, hidden, nil
		}
	case caller.Pool != nil:
		spaceID = caller.Pool.SpaceID
	case via != nil && op.Ref(field(via.Field)).ID() != 0:
		ref := op.Ref(field(via.Field))
		hidden = op.NotFound(string(via.Noun), ref)
		owner, err := owners[via.Noun](ctx, p.engine.Reader(), ref.ID())
		if err != nil || owner == nil {
			return db.Space{}, hidden, engine.OrNotFound(err, string(via.Noun), ref)
		}
		spaceID = *owner
	case key != "":
		space, err := p.spaceByKey(ctx, key, decl)
		return space, hidden, engine.OrNotFound(err, "space", key)
	case decl.Access.Level == op.EitherLevel:
		return db.Space{}, hidden, nil
	default:
		return db.Space{}, hidden, op.Invalid("space_key", "space_key is required")
	}
	space, err := p.engine.Reader().SpaceGet(ctx, spaceID)
	if err == nil && key != "" && !strings.EqualFold(key, space.Key) {
		err = hidden
	}
	return space, hidden, err
}

// spaceByKey gives a transaction only the space's id and key, which never change. It reads the rest as it locks it.
func (p *Pipeline) spaceByKey(ctx context.Context, key string, decl *op.Decl) (db.Space, error) {
	if id, known := p.spaceIDs.Load(key); known && decl.Effect == op.Writes {
		return db.Space{ID: id.(int64), Key: key}, nil
	}
	space, err := p.engine.Reader().SpaceGetByKey(ctx, key)
	if err == nil {
		p.spaceIDs.Store(space.Key, space.ID)
	}
	return space, err
}

// peek reads one field of a call that could not be decoded.
func peek(input op.Input, name string) string {
	if value := input.Params.Get(name); value != "" {
		return value
	}
	var fields map[string]json.RawMessage
	var value op.Ref
	if len(input.Body) > op.MaxRequestBytes || json.Unmarshal(input.Body, &fields) != nil || json.Unmarshal(fields[name], &value) != nil {
		return ""
	}
	return string(value)
}

// Allowed returns the operations that the caller may call in at least one space.
func (p *Pipeline) Allowed(ctx context.Context, caller Caller) ([]*op.Decl, error) {
	allowed := slices.DeleteFunc(op.All(), func(decl *op.Decl) bool { return admit(caller, decl) != nil })
	if caller.User == nil || caller.User.InstanceAdmin {
		return allowed, nil
	}
	roles, err := p.engine.Reader().MemberRoles(ctx, caller.User.ID)
	return slices.DeleteFunc(allowed, func(decl *op.Decl) bool {
		if decl.Access.Level == op.InstanceLevel {
			return decl.Access.Role == op.RoleAdmin
		}
		return !slices.ContainsFunc(roles, func(role op.Role) bool { return role.Includes(decl.Access.Role) })
	}), p.Refusal(ctx, "list operations", err)
}
