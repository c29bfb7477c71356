package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"cadence/api/op"
)

const (
	exitOK = iota
	exitFailed
	exitInvalid
	exitDenied
	exitNotFound
	exitConflict
	exitUnreachable
)

const exitCodesHelp = `Exit codes: 0 done, 1 failed, 2 bad input, 3 not signed in or not allowed, 4 not found,
5 refused in the present state, 6 server out of reach.`

var exitCodeOfStatus = map[int]int{
	http.StatusBadRequest:            exitInvalid,
	http.StatusRequestEntityTooLarge: exitInvalid,
	http.StatusUnprocessableEntity:   exitInvalid,
	http.StatusUnauthorized:          exitDenied,
	http.StatusForbidden:             exitDenied,
	http.StatusNotFound:              exitNotFound,
	http.StatusConflict:              exitConflict,
	http.StatusBadGateway:            exitUnreachable,
	http.StatusServiceUnavailable:    exitUnreachable,
	http.StatusGatewayTimeout:        exitUnreachable,
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// asRefusal gives every failure the form of a refusal, so that --json has one shape of error.
func asRefusal(err error) *op.Error {
	if refusal := op.AsError(err); refusal != nil {
		return &op.Error{Status: refusal.Status, Code: refusal.Code, Message: err.Error(), Fields: refusal.Fields}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return op.Refuse(http.StatusServiceUnavailable, op.CodeUnavailable, "no answer from %s: %v", origin(failure.URL), failure.Err)
	}
	if errors.As(err, &usageError{}) {
		return op.Refuse(http.StatusUnprocessableEntity, op.CodeInvalid, "%v", err)
	}
	return op.Refuse(0, "failed", "%v", err)
}

func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}

func exitCode(err error) int { return max(exitCodeOfStatus[asRefusal(err).Status], exitFailed) }

// report tells the user what went wrong and what to try, and returns the exit code.
func (a *app) report(command *cobra.Command, err error) int {
	refusal := asRefusal(err)
	if a.json {
		body, _ := op.Marshal(op.ErrorBody{Error: refusal}) // It holds only text.
		_ = a.printJSON(body)                               // The exit code already says that something failed.
	}
	a.notef("cadence: %s", refusal.Message)
	switch {
	case errors.As(err, &usageError{}):
		a.notef("See '%s --help'.", command.CommandPath())
	case refusal.Status == http.StatusUnauthorized && command.Name() != "login":
		a.notef("Run 'cadence login', or set CADENCE_TOKEN.")
	case len(refusal.Fields) == 1 && refusal.Fields[0] == spaceField:
		a.notef("Name the space with --space or CADENCE_SPACE.")
	case exitCode(err) == exitUnreachable:
		a.notef("Is the server running, and is CADENCE_URL right?")
	}
	return exitCode(err)
}

// notef writes a line for the person, apart from the command's output.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}
