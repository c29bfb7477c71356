package githubtest

import (
	"fmt"
	"slices"
	"time"
)

type checkRun struct {
	ID         int64   `json:"id"`
	Name       string  `json:"name"`
	HeadSHA    string  `json:"head_sha"`
	Status     string  `json:"status"`
	Conclusion *string `json:"conclusion"`
	DetailsURL string  `json:"details_url"`
	App        app     `json:"app"`
	Suite      struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
	Output struct {
		AnnotationsCount int `json:"annotations_count"`
	} `json:"output"`
	log string
}

type app struct {
	Slug string `json:"slug"`
}

type status struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
}

// Workflow is a run of a GitHub Actions workflow. With no conclusion it is running.
type Workflow struct {
	Commit, Conclusion string
	// Actor caused it, with a branch of Repository.
	Actor, Repository string
	// Log, if set, is that of its one job, which ends as it does.
	Log string
	// Excused is a job with continue-on-error, and Reported a check run that a step made. Each fails, if it is named.
	Excused, Reported string
	id                int64
	createdAt         time.Time
}

// Run reports another run of the repository's one workflow. The earlier ones stay, with their jobs.
func (m *Mock) Run(run Workflow) {
	defer m.lock()()
	run.id, run.createdAt = m.newID(), m.stamp()
	if m.workflows = append(m.workflows, run); run.Log != "" {
		m.job(run.id, run.Commit, "test", run.Conclusion, run.Log)
	}
	if run.Excused != "" {
		m.job(run.id, run.Commit, run.Excused, "failure", "")
	}
	if run.Reported != "" {
		m.job(run.id, run.Commit, run.Reported, "failure", "")
		m.runs[len(m.runs)-1].DetailsURL = fmt.Sprint(m.URL, "/", m.name, "/runs/", m.lastID)
	}
}

// Job reports a GitHub Actions job on a commit, in place of any of that name. With no conclusion it is running.
func (m *Mock) Job(commit, name, conclusion, log string) {
	defer m.lock()()
	m.job(0, commit, name, conclusion, log)
}

func (m *Mock) job(suite int64, commit, name, conclusion, log string) {
	run := checkRun{ID: m.newID(), Name: name, HeadSHA: commit, Status: "in_progress", App: app{"github-actions"}, log: log}
	run.DetailsURL = fmt.Sprint(m.URL, "/", m.name, "/actions/runs/", suite, "/job/", run.ID)
	if run.Suite.ID = suite; conclusion != "" {
		run.Status, run.Conclusion = "completed", &conclusion
	}
	if conclusion == "failure" {
		run.Output.AnnotationsCount = 1
	}
	m.runs = append(slices.DeleteFunc(m.runs, func(old checkRun) bool { return old.HeadSHA == commit && old.Name == name && old.Suite == run.Suite }), run)
}

// workflowOfJobs is the run, of a workflow of its own, to which those that Job reported belong.
func (m *Mock) workflowOfJobs(commit string) []Workflow {
	var conclusions []string
	for _, run := range m.runs {
		if run.HeadSHA != commit || run.Suite.ID != 0 {
			continue
		}
		if conclusions = append(conclusions, ""); run.Conclusion != nil {
			conclusions[len(conclusions)-1] = *run.Conclusion
		}
	}
	for _, conclusion := range []string{"", "failure", "cancelled", "success"} {
		if slices.Contains(conclusions, conclusion) {
			return []Workflow{{Commit: commit, Conclusion: conclusion, Actor: AppLogin, Repository: Repository, createdAt: m.stamp()}}
		}
	}
	return nil
}

// CheckRun reports a check run of an App other than Actions.
func (m *Mock) CheckRun(commit, slug, name, conclusion string) {
	defer m.lock()()
	m.job(m.newID(), commit, name, conclusion, "")
	m.runs[len(m.runs)-1].App.Slug = slug
}

// Status reports the one status of a commit.
func (m *Mock) Status(commit, state, description string) {
	defer m.lock()()
	m.statuses[commit] = []status{{"other-ci", state, description}}
}
