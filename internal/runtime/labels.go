package runtime

import (
	"fmt"
	"strconv"
)

// The labels by which a runtime finds again what it has made.
const (
	LabelInstall = "cadence.install"
	LabelLease   = "cadence.lease"
	LabelAttempt = "cadence.attempt"
)

// Name is what a worker of an install is called on its platform.
func (w Worker) Name(install string) string {
	return fmt.Sprintf("cadence-%s-%d-%d", install, w.LeaseID, w.Attempt)
}

// Labels mark all that is made for a worker of an install.
func (w Worker) Labels(install string) map[string]string {
	return map[string]string{
		LabelInstall: install,
		LabelLease:   strconv.FormatInt(w.LeaseID, 10),
		LabelAttempt: strconv.Itoa(int(w.Attempt)),
	}
}

// WorkerOf reads Labels back.
func WorkerOf(labels map[string]string) (Worker, bool) {
	lease, leaseErr := strconv.ParseInt(labels[LabelLease], 10, 64)
	attempt, attemptErr := strconv.ParseInt(labels[LabelAttempt], 10, 32)
	return Worker{LeaseID: lease, Attempt: int32(attempt)}, leaseErr == nil && attemptErr == nil
}
