package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/api/web/webtest"
	"cadence/internal/testkit"
)

func TestALongHistoryIsShownFromItsEndUnlessAllIsAskedFor(t *testing.T) {
	s := webtest.New(t)
	s.Workflow("dev", "build")
	task, c := s.NewTask("dev"), signedIn(s, s.Admin)
	assert.NotContains(t, c.send("GET", taskPath, "").Body.String(), "Show all")

	for n := range 40 {
		s.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: fmt.Sprintf("Remark %d.", n)})
	}
	recent := c.send("GET", taskPath, "").Body.String()
	assert.Equal(t, 30, strings.Count(recent, "Remark "))
	assert.Regexp(t, `(?s)Show all.*Remark 10\..*Remark 39\.`, recent)
	assert.NotContains(t, recent, "created the task")

	whole := c.send("GET", taskPath+"?history=all", "").Body.String()
	assert.Regexp(t, `(?s)created the task.*Remark 0\..*Remark 39\.`, whole)
	assert.NotContains(t, whole, "Show all")
}
