package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/transcripts"
)

func init() {
	bind(op.LeaseTranscript, transcripts.Append)
	bind(op.LeasesTranscript, transcripts.Read)
}
