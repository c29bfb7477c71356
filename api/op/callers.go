package op

import "strings"

// Callers says in words who may call, for the reference.
func (a Access) Callers() string {
	if a.Anyone {
		return "anyone"
	}
	var callers []string
	switch {
	case a.Role == "":
	case a.Level == InstanceLevel && a.Role == RoleAdmin:
		callers = append(callers, "instance admins")
	case a.Level == InstanceLevel:
		callers = append(callers, "any person")
	case a.Level == EitherLevel:
		callers = append(callers, "the role "+string(a.Role)+" (with no space, instance admins)")
	default:
		callers = append(callers, "the role "+string(a.Role))
	}
	if a.Workers {
		callers = append(callers, "workers")
	}
	if a.PoolTokens {
		callers = append(callers, "pool tokens")
	}
	return strings.Join(callers, ", ")
}
