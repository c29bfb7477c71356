package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/web/webtest"
	"cadence/internal/testkit"
)

// shop is a team's space in the middle of a working day.
type shop struct {
	*webtest.Site
	triage, coders, reviewers op.Pool
	maya, jonas               testkit.Actor
}

func newShop(t *testing.T) shop {
	s := shop{Site: webtest.New(t)}
	s.Advance(-3 * time.Hour)
	s.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{Name: new("Storefront")})
	s.Admin.Do(op.UsersUpdate, op.UserUpdate{ID: "1", Name: new("Ada Okafor"), Email: new("ada@example.com")})
	s.maya, s.jonas = s.person("Maya Lindqvist"), s.person("Jonas Weber")
	delivery := op.WorkflowCreate{Key: "delivery", Name: "Delivery", AutoAdvanceEnabled: true}
	for _, name := range []string{"Triage", "Build", "Review", "Approve", "Done"} {
		delivery.Stages = append(delivery.Stages, op.NewStage{Key: strings.ToLower(name), Name: name})
	}
	s.Admin.Do(op.WorkflowsCreate, delivery)
	s.Admin.Do(op.WorkflowsCreate, op.WorkflowCreate{Key: "incidents", Name: "Incidents", Stages: []op.NewStage{{Key: "open"}}})
	s.triage, s.coders, s.reviewers = s.Pool("triage", testkit.Sized(4)), s.Pool("coders", testkit.Sized(2)), s.Pool("reviewers", testkit.Sized(2))
	s.Check("tests", func(in *op.CheckDefine) { in.Name = "Tests" })
	s.Check("review", func(in *op.CheckDefine) { in.Name = "Code review" })
	s.Check("ship", func(in *op.CheckDefine) { in.Name, in.PeopleOnly = "Ship it", true })
	s.Assign("triage", s.triage.ID)
	s.Assign("build", s.coders.ID)
	s.Assign("review", s.reviewers.ID)
	s.CreateCheck("build", "tests")
	s.CreateCheck("review", "review")
	s.CreateCheck("approve", "ship")
	s.Sentinel("triage", op.NoneRequired, "build")
	s.Sentinel("build", op.AllPassed, "review")
	s.Sentinel("review", op.AllPassed, "approve")
	s.Sentinel("approve", op.AllPassed, "done")
	s.Rule(op.StageRuleCreate{StageID: "done", Kind: op.RuleResolution, Action: op.ActionResolve})
	s.WIP("delivery", 5, "build")
	s.WIP("delivery", 3, "review")
	s.fill()
	return s
}

func (s shop) person(name string) testkit.Actor {
	person := s.User(op.RoleWrite)
	email := strings.ToLower(strings.Fields(name)[0]) + "@example.com"
	s.Admin.Do(op.UsersUpdate, op.UserUpdate{ID: op.ID(person.Do(op.UsersMe, struct{}{}).ID), Name: &name, Email: &email})
	return person
}

// task creates a task and has that many stages finish with it.
func (s shop) task(stages int, title string, labels ...string) op.Task {
	s.Advance(7 * time.Minute)
	task := s.maya.Do(op.TasksCreate, op.TaskCreate{WorkflowID: "delivery", Title: title, Labels: labels})
	for i, pool := range []op.Pool{s.triage, s.coders, s.reviewers}[:min(stages, 3)] {
		worker := s.Start(pool.ID)
		if code := []string{"", "tests", "review"}[i]; code != "" {
			worker.Do(op.CheckResultsSet, op.CheckResultSet{Code: code, State: op.CheckPassed})
		}
		s.Advance(40 * time.Second)
		worker.Succeed()
	}
	if stages > 3 {
		s.jonas.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: "ship", State: op.CheckPassed})
	}
	return task
}

func (s shop) fill() {
	s.task(4, "Show delivery estimates on the product page", "web")
	s.task(4, "Retry failed payment webhooks with backoff", "billing")
	s.task(4, "Remove the unused coupons table")
	s.task(4, "Add VAT numbers to invoices", "billing")
	s.task(4, "Fix the flaky basket test on slow machines", "ci")
	s.task(4, "Cache category pages at the edge", "speed")
	s.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(s.task(3, "Let customers change their address after ordering", "orders")), Assignee: "user:3"})
	s.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(s.task(3, "Rate-limit the gift card balance endpoint", "security")), Assignee: "user:1"})
	s.task(2, "Paginate the order history API", "api")
	s.Start(s.reviewers.ID)
	s.task(2, "Round totals once, at the end of checkout", "billing")
	s.Start(s.reviewers.ID)

	failing := s.task(1, "Upgrade the search index without downtime", "search")
	s.maya.Do(op.TasksUpdate, op.TaskUpdate{
		TaskRef: testkit.TaskRef(failing), Type: op.Set("chore"), Priority: op.Set[int32](2), Properties: map[string]*string{"repository": new("example/storefront")},
		Description: new("Search is down for ten minutes whenever the mapping changes.\n\n- Build the new index beside the old one\n- Swap the `products` alias once the counts match"),
	})
	worker := s.Start(s.coders.ID)
	worker.Do(op.LeaseLog, op.LogChunk{Seq: 1, Text: "$ make test\nok    storefront/basket   0.41s\nFAIL  storefront/search   2.07s\n      reindex_test.go:88: wanted 1204 products, found 1198\n"})
	worker.Do(op.CommentsCreate, op.CommentCreate{Body: "Six products have no `category`, so the new mapping drops them. Should they be **indexed** or left out?"})
	worker.Do(op.AttachmentsCreate, op.AttachmentCreate{Name: "dropped-products.csv", Content: []byte("id\n17\n")})
	s.Advance(time.Minute)
	worker.Fail("make test exited with status 2")
	urgent := s.task(1, "Stop double-charging when a card is retried", "billing")
	s.maya.Do(op.TasksUpdate, op.TaskUpdate{TaskRef: testkit.TaskRef(urgent), Type: op.Set("bug"), Priority: op.Set[int32](5)})
	s.Start(s.coders.ID)
	s.task(1, "Send a reminder about abandoned baskets", "email")
	s.Start(s.coders.ID)
	s.task(1, "Resize product photos on upload")

	s.task(0, "Checkout button is hidden on small phones", "web")
	s.Start(s.triage.ID)
	legal := s.task(0, "Keep order history for seven years", "legal")
	s.Start(s.triage.ID)
	hold(s.Site, legal, "Waiting for the retention policy from legal")
	s.Admin.Do(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(s.task(0, "Suggest spellings when a search finds nothing", "search")), BlockerID: op.ID(failing.ID)})
	nightly := s.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{
		Name: op.Set("dependency-audit"), PoolID: op.ID(s.Pool("auditors").ID), SubjectKind: op.SubjectSpace, EverySeconds: new(int32(60))})
	s.Advance(time.Minute)
	require.NoError(s.T, s.Engine.Tick(s.T.Context(), nightly.ID, s.Engine.Now()))
	s.Start(*nightly.PoolID).Fail("the advisory feed did not answer")
	s.Admin.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	s.Admin.Do(op.APITokensCreate, op.APITokenCreate{Name: "Laptop"})
	s.Advance(45 * time.Minute)
}

func TestEveryPageFitsAPhoneAndADesktop(t *testing.T) {
	s := newShop(t)
	tab := s.SignIn(s.Admin, "/")
	for _, page := range []struct{ name, path, shows string }{
		{"board", "/spaces/OPS/boards/delivery", "WIP 4/5"},
		{"task", "/spaces/OPS/tasks/OPS-11", "wanted 1204 products"},
		{"approval", "/needs-you?task=OPS-7", "Jonas Weber"},
		{"needs", "/needs-you", "the advisory feed did not answer"},
		{"lease", "/spaces/OPS/leases/32", "wanted 1204 products"},
		{"account", "/account", "Laptop"},
		{"people", "/people", "maya@example.com"},
		{"instance-credentials", "/credentials", "No credentials yet"},
		{"missing", "/spaces/OPS/tasks/OPS-999", "OPS-999 was not found"},
	} {
		tab.Go(page.path)
		tab.See("main", page.shows)
		tab.Look(page.name)
	}
	tab.Go("/needs-you")
	tab.Click("[id*=failed_run] [data-select-all]")
	tab.Press("main", "Disable selected")
	tab.Gone("[id*=failed_run]")

	tab.Go("/spaces/OPS/tasks/OPS-11")
	tab.Keys("m")
	tab.Look("activity")
	tab.Keys(kb.Escape + kb.Escape)
	tab.Gone(".drawer")
	tab.Keys("c")
	tab.Look("new-task")
	tab.Keys(kb.Escape)
	tab.Gone("dialog[open]")
	tab.Click("#sidebar .upward summary")
	tab.Look("menu")
	tab.Keys("?")
	tab.See("#shortcuts", "Move a card")
	tab.Look("shortcuts")
	tab.Keys(kb.Escape)

	tab.Phone()
	tab.Gone("#sidebar")
	tab.Click("[popovertarget=sidebar]")
	tab.Press("#sidebar", "Incidents")
	tab.See("h1", "Incidents")
	tab.Gone("#sidebar")
}
