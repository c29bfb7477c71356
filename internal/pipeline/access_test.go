package pipeline_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

// callers is a set of the kinds of caller.
type callers uint

const (
	anonymous callers = 1 << iota
	nonMember
	reader
	writer
	spaceAdmin
	instanceAdmin
	poolToken
	liveWorker
	deadWorker

	admins  = spaceAdmin | instanceAdmin
	writers = writer | admins
	readers = reader | writers
	people  = nonMember | readers
)

var callerNames = map[callers]string{
	anonymous: "no token", nonMember: "a non-member", reader: "a reader", writer: "a writer", spaceAdmin: "a space's admin",
	instanceAdmin: "an instance admin", poolToken: "a pool's token", liveWorker: "a live lease", deadWorker: "an ended lease",
}

// mayCall says who may call each operation in a space. It repeats the declarations on purpose: a
// change of access has to be made in both places.
var mayCall = map[string]callers{
	"agent_skill_versions_archive":      admins,
	"agent_skill_versions_create_draft": admins,
	"agent_skill_versions_discard":      admins,
	"agent_skill_versions_fork":         admins,
	"agent_skill_versions_get":          readers,
	"agent_skill_versions_list":         readers,
	"agent_skill_versions_publish":      admins,
	"agent_skill_versions_update_draft": admins,
	"agent_skills_delete":               admins,
	"agent_skills_get":                  readers,
	"agent_skills_list":                 readers,
	"agent_skills_register":             admins,
	"agent_skills_update":               admins,
	"api_tokens_create":                 people,
	"api_tokens_delete":                 admins,
	"api_tokens_list":                   people,
	"assignees_list":                    readers,
	"attachments_create":                writers | liveWorker,
	"attachments_delete":                writers,
	"attachments_get":                   readers | liveWorker,
	"attachments_list":                  readers | liveWorker,
	"changes_wait":                      people,
	"check_results_list":                readers | liveWorker,
	"check_results_set":                 writers | liveWorker,
	"checks_create":                     admins,
	"checks_delete":                     admins,
	"checks_get":                        readers | liveWorker,
	"checks_list":                       readers | liveWorker,
	"checks_update":                     admins,
	"comments_create":                   writers | liveWorker,
	"comments_delete":                   writers,
	"comments_list":                     readers | liveWorker,
	"credentials_create":                admins,
	"credentials_get":                   readers,
	"credentials_list":                  readers,
	"credentials_revoke":                admins,
	"credentials_update":                admins,
	"dependencies_create":               writers | liveWorker,
	"dependencies_delete":               writers | liveWorker,
	"dependencies_list":                 readers | liveWorker,
	"github_connections_delete":         admins,
	"github_connections_get":            readers,
	"github_connections_list":           readers,
	"github_connections_set":            admins,
	"github_connections_sync":           writers,
	"images_delete":                     admins,
	"images_get":                        readers,
	"images_list":                       readers,
	"images_register":                   admins,
	"images_update":                     admins,
	"inbound_deliveries_get":            readers,
	"inbound_deliveries_list":           readers,
	"inbound_deliveries_replay":         writers,
	"inbound_queue_list":                readers,
	"inbound_queue_remove":              writers,
	"inbound_rules_create":              admins,
	"inbound_rules_delete":              admins,
	"inbound_rules_get":                 readers,
	"inbound_rules_list":                readers,
	"inbound_rules_update":              admins,
	"inbound_sources_create":            admins,
	"inbound_sources_delete":            admins,
	"inbound_sources_get":               readers,
	"inbound_sources_list":              readers,
	"inbound_sources_update":            admins,
	"invitations_create":                instanceAdmin,
	"lease_ask":                         liveWorker | deadWorker,
	"lease_checkout":                    liveWorker | deadWorker,
	"lease_claim":                       liveWorker | deadWorker,
	"lease_complete":                    liveWorker | deadWorker,
	"lease_defer":                       liveWorker | deadWorker,
	"lease_heartbeat":                   liveWorker | deadWorker,
	"lease_log":                         liveWorker | deadWorker,
	"lease_merge":                       liveWorker | deadWorker,
	"lease_report_llm_token":            liveWorker | deadWorker,
	"lease_report_usage":                liveWorker | deadWorker,
	"lease_transcript":                  liveWorker | deadWorker,
	"leases_cancel":                     writers,
	"leases_get":                        readers,
	"leases_list":                       readers,
	"leases_logs":                       readers,
	"leases_pause":                      writers,
	"leases_resume":                     writers,
	"leases_transcript":                 readers,
	"llm_models_delete":                 instanceAdmin,
	"llm_models_list":                   people | liveWorker,
	"llm_models_set":                    instanceAdmin,
	"llm_providers_delete":              admins,
	"llm_providers_get":                 readers,
	"llm_providers_list":                readers,
	"llm_providers_register":            admins,
	"llm_providers_update":              admins,
	"llm_tokens_create":                 admins,
	"llm_tokens_list":                   readers,
	"llm_tokens_release":                admins,
	"llm_tokens_revoke":                 admins,
	"llm_tokens_update":                 admins,
	"members_delete":                    admins,
	"members_list":                      readers,
	"members_set":                       admins,
	"needs_count":                       people,
	"needs_list":                        people,
	"passwords_get":                     people,
	"passwords_set":                     people,
	"pools_acquire":                     admins | poolToken,
	"pools_archive":                     admins,
	"pools_create":                      admins,
	"pools_delete":                      admins,
	"pools_get":                         readers,
	"pools_list":                        readers | liveWorker,
	"pools_repin":                       admins,
	"pools_unarchive":                   admins,
	"pools_update":                      admins,
	"questions_list":                    readers,
	"repositories_delete":               admins,
	"repositories_get":                  readers,
	"repositories_set":                  admins,
	"scheduled_rules_create":            admins,
	"scheduled_rules_delete":            admins,
	"scheduled_rules_get":               readers,
	"scheduled_rules_list":              readers,
	"scheduled_rules_update":            admins,
	"sign_in_links_create":              people,
	"spaces_apply":                      admins,
	"spaces_archive":                    admins,
	"spaces_create":                     instanceAdmin,
	"spaces_export":                     readers,
	"spaces_get":                        readers,
	"spaces_list":                       people,
	"spaces_resume":                     admins,
	"spaces_stop":                       admins,
	"spaces_overview":                   readers,
	"spaces_unarchive":                  admins,
	"spaces_update":                     admins,
	"stage_rules_create":                admins,
	"stage_rules_delete":                admins,
	"stage_rules_get":                   readers,
	"stage_rules_list":                  readers,
	"stage_rules_update":                admins,
	"stages_archive":                    admins,
	"stages_create":                     admins,
	"stages_delete":                     admins,
	"stages_get":                        readers | liveWorker,
	"stages_list":                       readers | liveWorker,
	"stages_unarchive":                  admins,
	"stages_update":                     admins,
	"tasks_answer":                      writers,
	"tasks_archive":                     writers,
	"tasks_assign":                      writers | liveWorker,
	"tasks_briefing":                    readers | liveWorker,
	"tasks_branch":                      readers | liveWorker,
	"tasks_clear_hold":                  writers | liveWorker,
	"tasks_clear_holds":                 writers,
	"tasks_create":                      writers | liveWorker,
	"tasks_diff":                        readers | liveWorker,
	"tasks_dispatch_pool":               writers | liveWorker,
	"tasks_dispatch_unblock":            writers,
	"tasks_explain":                     readers | liveWorker,
	"tasks_get":                         readers | liveWorker,
	"tasks_github":                      readers | liveWorker,
	"tasks_list":                        readers | liveWorker,
	"tasks_nudge":                       writers | liveWorker,
	"tasks_resolve":                     writers | liveWorker,
	"tasks_set_hold":                    writers | liveWorker,
	"tasks_timeline":                    readers | liveWorker,
	"tasks_transfer":                    writers | liveWorker,
	"tasks_transition":                  writers | liveWorker,
	"tasks_unarchive":                   writers,
	"tasks_unresolve":                   writers | liveWorker,
	"tasks_update":                      writers | liveWorker,
	"usage_get":                         readers,
	"usage_list":                        readers,
	"users_create":                      instanceAdmin,
	"users_deactivate":                  instanceAdmin,
	"users_get":                         instanceAdmin,
	"users_list":                        instanceAdmin,
	"users_me":                          people,
	"users_reactivate":                  instanceAdmin,
	"users_update":                      instanceAdmin,
	"webhook_deliveries_get":            readers,
	"webhook_deliveries_list":           readers,
	"webhook_deliveries_retry":          admins,
	"webhooks_create":                   admins,
	"webhooks_delete":                   admins,
	"webhooks_get":                      readers,
	"webhooks_list":                     readers,
	"webhooks_test":                     admins,
	"webhooks_update":                   admins,
	"wip_constraints_create":            admins,
	"wip_constraints_delete":            admins,
	"wip_constraints_get":               readers,
	"wip_constraints_list":              readers,
	"wip_constraints_update":            admins,
	"worker_versions_archive":           admins,
	"worker_versions_create_draft":      admins,
	"worker_versions_discard":           admins,
	"worker_versions_fork":              admins,
	"worker_versions_get":               readers,
	"worker_versions_list":              readers,
	"worker_versions_publish":           admins,
	"worker_versions_render_output":     readers,
	"worker_versions_update_draft":      admins,
	"workers_delete":                    admins,
	"workers_get":                       readers,
	"workers_list":                      readers,
	"workers_register":                  admins,
	"workers_update":                    admins,
	"workflows_board":                   readers,
	"workflows_create":                  admins,
	"workflows_delete":                  admins,
	"workflows_get":                     readers | liveWorker,
	"workflows_lint":                    readers,
	"workflows_list":                    readers | liveWorker,
	"workflows_update":                  admins,
}

func TestEveryOperationHasAnAllowedAndARefusedCaller(t *testing.T) {
	for name := range mayCall {
		assert.NotNil(t, op.Find(name), "mayCall has %s, which is no operation", name)
	}
	w := newWorld(t)
	for _, decl := range op.All() {
		allowed := mayCall[decl.Name]
		if !assert.NotZero(t, allowed, "%s needs a line in mayCall", decl.Name) {
			continue
		}
		assert.Zero(t, allowed&anonymous, "%s needs a refused caller", decl.Name)
		var hidden string
		for _, kind := range slices.Sorted(maps.Keys(callerNames)) {
			refusal := op.Value(w.call(kind, decl, w.home.input(decl, kind)))
			if kind == nonMember && allowed&kind == 0 && refusal.Status == http.StatusNotFound {
				hidden = refusal.Message
			}
			shutOut := refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden || hidden != "" && refusal.Message == hidden
			assert.Equal(t, allowed&kind == 0, shutOut, "is %s refused to %s? It gave %d %s", decl.Name, callerNames[kind], refusal.Status, refusal.Message)
			if changed := w.reset(); shutOut {
				assert.False(t, changed, "%s was refused to %s, yet changed something", decl.Name, callerNames[kind])
			}
		}
	}
}

func TestWhatTheInstanceOwnsTakesAnInstanceAdmin(t *testing.T) {
	w := newWorld(t)
	instance := w.furnishInstance()
	for _, decl := range op.All() {
		if decl.Access.Level != op.EitherLevel {
			continue
		}
		in := instance.input(decl, spaceAdmin)
		delete(in, "space_key")
		assert.Equal(t, op.CodeForbidden, op.Value(w.call(spaceAdmin, decl, in)).Code, decl.Name)
		assert.False(t, w.reset(), decl.Name)
		assert.NotContains(t, []string{op.CodeForbidden, op.CodeNotFound}, op.Value(w.call(instanceAdmin, decl, in)).Code, decl.Name)
		w.reset()
	}
}
