package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules/catalog"
	"cadence/internal/rules/liquid"
)

// problems gathers all that is wrong with a version into one refusal.
type problems struct{ fields, messages []string }

func (p *problems) add(field, format string, args ...any) {
	if field != "" && !slices.Contains(p.fields, field) {
		p.fields = append(p.fields, field)
	}
	p.messages = append(p.messages, fmt.Sprintf(format, args...))
}

func (p *problems) refusal() error {
	if p.messages == nil {
		return nil
	}
	return &op.Error{Status: http.StatusUnprocessableEntity, Code: op.CodeInvalid, Message: strings.Join(p.messages, "; "), Fields: p.fields}
}

// specCheck looks for problems in a spec. If the database fails it, that is its result.
type specCheck struct {
	problems
	tx  *engine.Tx
	err error
}

func (c *specCheck) result() error { return cmp.Or(c.err, c.refusal()) }

// read reports whether a query succeeded.
func (c *specCheck) read(err error) bool {
	c.err = cmp.Or(c.err, err)
	return err == nil
}

func (c *specCheck) model(ctx context.Context, check func(catalog.Catalog) error) {
	if models, err := c.tx.Catalog(ctx); c.read(err) {
		if problem := check(models); problem != nil {
			c.add("", "%v", problem)
		}
	}
}

// parts checks the parts that are the same for a draft and for publishing.
func (c *specCheck) parts(ctx context.Context, spec op.VersionSpec) {
	c.size("size", spec.Size)
	c.env(ctx, "env", spec.Env)
	for _, variable := range spec.Env {
		if strings.HasPrefix(variable.Name, "CADENCE_") || variable.Name == "LLM_TOKEN" || variable.Name == "LLM_PROVIDER" {
			c.add("env", "env: %s is reserved: Cadence sets LLM_TOKEN, LLM_PROVIDER and CADENCE_* itself", variable.Name)
		}
	}
	c.distinct("services", spec.Services, func(service op.Service) string { return service.Name })
	for i, service := range spec.Services {
		c.size(fmt.Sprintf("services[%d].size", i), service.Size)
		c.env(ctx, fmt.Sprintf("services[%d].env", i), service.Env)
	}
	c.mcpServers(spec.MCPServers)
	c.skills(ctx, spec.SkillVersionIDs)
	c.output(ctx, op.Value(spec.Output))
}

func (c *specCheck) distinct[T any](field string, entries []T, nameOf func(T) string) {
	seen := map[string]int{}
	for _, entry := range entries {
		name := nameOf(entry)
		if seen[name]++; seen[name] == 2 {
			c.add(field, "%s: %s is declared more than once", field, name)
		}
	}
}

func (c *specCheck) size(field string, size op.Size) {
	if _, err := size.MemoryBytes(); err != nil {
		c.add(field+".memory", "%s: %v", field, err)
	}
}

func (c *specCheck) env(ctx context.Context, field string, env []op.EnvVar) {
	c.distinct(field, env, func(variable op.EnvVar) string { return variable.Name })
	for _, variable := range env {
		switch {
		case variable.Source == op.EnvLiteral:
			if variable.Credential != "" {
				c.add(field, "%s: %s is a literal, so it takes a value and no credential", field, variable.Name)
			}
		case variable.Credential == "" || variable.Value != "":
			c.add(field, "%s: %s comes from a credential, so it takes the credential's name and no value", field, variable.Name)
		default:
			if live, err := c.tx.CredentialIsLive(ctx, variable.Credential); c.read(err) && !live {
				c.add(field, "%s: %s needs the credential %q, and no live one has that name", field, variable.Name, variable.Credential)
			}
		}
	}
}

func (c *specCheck) mcpServers(servers []op.MCPServer) {
	const field = "mcp_servers"
	c.distinct(field, servers, func(server op.MCPServer) string { return server.Name })
	for _, server := range servers {
		remote := server.URL != "" && server.Command == "" && len(server.Args) == 0
		local := server.Command != "" && server.URL == "" && len(server.Headers) == 0
		if !remote && !local {
			c.add(field, "%s: %s must have either a url, with any headers, or a command, with any args", field, server.Name)
		}
		if server.Name == "cadence" {
			c.add(field, "%s: the name cadence is reserved for the server that every agent is given", field)
		}
	}
}

func (c *specCheck) skills(ctx context.Context, ids []int64) {
	const field = "skill_version_ids"
	if len(ids) == 0 {
		return
	}
	rows, err := c.tx.DB.AgentSkillVersionStates(ctx, c.tx.Space.ID, ids)
	if !c.read(err) {
		return
	}
	carried := map[int64]bool{}
	for _, id := range ids {
		i := slices.IndexFunc(rows, func(row db.AgentSkillVersionStatesRow) bool { return row.ID == id })
		switch {
		case i < 0:
			c.add(field, "%s: %v", field, op.NotFound(string(op.NounSkillVersion), id))
		case rows[i].State != op.VersionReady:
			c.add(field, "%s: skill version %d is %s, not ready", field, id, rows[i].State)
		case carried[rows[i].AgentSkillID]:
			c.add(field, "%s: skill version %d is of a skill that is already listed", field, id)
		default:
			carried[rows[i].AgentSkillID] = true
		}
	}
}

func (c *specCheck) output(ctx context.Context, output op.ClassifierOutput) {
	for _, code := range slices.Sorted(maps.Keys(output.Checks)) {
		// By code alone, since that is how the output will name it when it is applied.
		_, err := c.tx.DB.CheckFind(ctx, db.CheckFindParams{SpaceID: c.tx.Space.ID, Code: code})
		if db.IsNoRows(err) {
			c.add("output", "output.checks: the space has no check with the code %q", code)
		} else if c.read(err) {
			c.expression("checks", code, output.Checks[code])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(output.Properties)) {
		if strings.TrimSpace(key) == "" {
			c.add("output", "output.properties: a key must not be blank")
		}
		c.expression("properties", key, output.Properties[key])
	}
}

func (c *specCheck) expression(part, name, source string) {
	if _, err := liquid.Parse(source, "result"); err != nil {
		c.add("output", "output.%s: the expression for %q is not valid Liquid: %v", part, name, err)
	}
}
