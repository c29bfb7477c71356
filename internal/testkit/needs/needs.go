// Package needs deals with what a test needs from the machine. Where that is missing the test
// skips and says so, except with CI=true, where nothing may be skipped.
package needs

import (
	"os"
	"os/exec"
	"testing"
)

// Have ends the test if looking for what it needs gave an error.
func Have(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must provide %s: %v", what, err)
	}
	t.Skipf("this test needs %s: %v", what, err)
}

// Program returns the path of the first of the programs that is on the PATH.
func Program(t testing.TB, names ...string) (path string) {
	t.Helper()
	var err error
	for _, name := range names {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	Have(t, names[0]+" on the PATH", err)
	return path
}
