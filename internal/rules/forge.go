package rules

import (
	"slices"

	"cadence/api/op"
)

// Proposal is a task's pull request.
type Proposal struct {
	URL string
	// State is open, closed or merged. It is empty until there is one.
	State string
	// CICheck and ReviewCheck are the checks that its forge sets.
	CICheck, ReviewCheck string
	// Obstacle says, while CICheck is pending, why no verdict is on its way.
	Obstacle string
}

func (p *Proposal) sets(code string) bool {
	return p != nil && (code == p.CICheck || code == p.ReviewCheck)
}

// onForge says what a stage that asks for the forge's verdicts is waiting for. It does not offer to
// pass those checks or move the task on, which would complete work that has not been merged.
func (s Stay) onForge() []Reason {
	switch p := s.Proposal; {
	case !slices.ContainsFunc(s.Stage.ChecksFor(s.Task, op.CheckCreate), p.sets):
		return nil
	case p.State == "merged":
		return []Reason{stuck(PullRequest, "its pull request, %s, has been merged", p.URL).fixedBy(op.TasksResolve.Name, "id", s.Task.Key)}
	case p.State == "closed":
		return []Reason{stuck(PullRequest, "its pull request, %s, is closed", p.URL)}
	case p.State == "" && p.Obstacle != "":
		return []Reason{stuck(PullRequest, "it has no pull request: %s", p.Obstacle)}
	case p.State == "":
		return []Reason{passing(PullRequest, "it has no pull request yet")}
	case !slices.Contains(s.checksIn(op.CheckPending), p.CICheck):
		return []Reason{stuck(PullRequest, "it waits for a person to review and merge its pull request, %s", p.URL)}
	case p.Obstacle != "":
		return []Reason{stuck(PullRequest, "%s, so it waits for a person to see to its pull request, %s", p.Obstacle, p.URL)}
	default:
		return []Reason{passing(PullRequest, "it waits for CI on its pull request, %s", p.URL)}
	}
}
