package forges

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"

	"cadence/api/op"
	"cadence/internal/engine"
)

var repositoryForm = regexp.MustCompile(`^[\w-]+/\.?[\w-][\w.-]*$`)

func withDefaults(s op.GitHubSettings) op.GitHubSettings {
	s.URL = strings.TrimRight(cmp.Or(s.URL, op.DefaultGitHubURL), "/")
	s.Label, s.PollSeconds = cmp.Or(s.Label, op.DefaultGitHubLabel), cmp.Or(s.PollSeconds, op.DefaultGitHubPollSeconds)
	return s
}

func checkSettings(ctx context.Context, tx *engine.Tx, workflowID int64, s op.GitHubSettings) error {
	address, err := url.Parse(s.URL)
	switch {
	case !repositoryForm.MatchString(s.Repository) || strings.HasSuffix(s.Repository, ".git"):
		return op.Invalid("repository", "repository must be OWNER/REPO, such as example/app")
	case err != nil || s.URL != address.Scheme+"://"+address.Host:
		return op.Invalid("url", "url must be a scheme and a host alone, such as https://github.example.com")
	case address.Scheme != "https" && !tx.Caller.User.InstanceAdmin:
		return op.Forbidden("only an instance admin can give an http address")
	case strings.Contains(s.Label, ","):
		return op.Invalid("label", "label must have no comma, which GitHub takes to separate labels")
	case s.CICheck != "" && s.CICheck == s.ReviewCheck:
		return op.Invalid("review_check", "review_check and ci_check must be different checks")
	}
	for label, priority := range s.Priorities {
		if op.Validate(op.TaskFields{Title: label, Priority: &priority}) != nil {
			return op.Invalid("priorities", "priorities must give each label, on one line, a priority from -1000 to 1000")
		}
	}
	if _, err := tx.Repository(ctx, workflowID); err != nil {
		return err
	}
	credential := func(name string) error {
		_, err := tx.RepositoryCredential(ctx, name, tx.Caller.User.InstanceAdmin)
		return err
	}
	check := func(code string) error {
		check, err := tx.Check(ctx, op.Ref(code))
		if err == nil && (check.PeopleOnly || check.Code != code) {
			return op.Invalid("", "give the code of a check that is not people_only")
		}
		return err
	}
	stage := func(key string) error {
		_, err := tx.Stage(ctx, &workflowID, op.Ref(key))
		return err
	}
	for _, named := range []struct {
		field, name string
		find        func(string) error
	}{
		{"credential", s.Credential, credential}, {"secret_credential", s.SecretCredential, credential},
		{"ci_check", s.CICheck, check}, {"review_check", s.ReviewCheck, check},
		{"rework_stage", s.ReworkStage, stage}, {"merged_stage", s.MergedStage, stage},
	} {
		if named.name == "" {
			continue
		}
		if err := named.find(named.name); op.AsError(err) != nil {
			return op.Invalid(named.field, "%s: %v", named.field, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
