package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"cadence/api/op"
)

// readFile reads a file, or standard input for "-". It stops at the limit, since a device or a
// pipe may never end.
func (a *app) readFile(path string, limit int64) (string, error) {
	source := a.stdin
	switch {
	case path != "-":
		file, err := os.Open(path)
		if err != nil {
			return "", usageError{err}
		}
		defer file.Close()
		source = file
	case a.stdinRead:
		return "", usagef("only one flag can read standard input")
	default:
		a.stdinRead = true
	}
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err != nil {
		return "", usageError{err}
	}
	if int64(len(data)) > limit {
		return "", op.TooLarge(limit)
	}
	return string(data), nil
}

func (a *app) interactive() bool { return isTerminal(a.stdin) }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// askSecret reads a line from the terminal without showing it.
func (a *app) askSecret(prompt string) (string, error) {
	// In raw mode Ctrl-C is a key, so the terminal is put back as it was however the prompt ends.
	fd := int(a.stdin.(*os.File).Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, before) //nolint:errcheck // There is nothing more to try.
	secret, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.stdin, a.stderr}, "").ReadPassword(prompt + ": ")
	if err != nil {
		return "", fmt.Errorf("nothing was entered: %w", err)
	}
	return secret, nil
}
