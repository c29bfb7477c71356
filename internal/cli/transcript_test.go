package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

func TestAnEntrysTextCannotPassForAHeading(t *testing.T) {
	var out strings.Builder
	writeEntry(&out, op.TranscriptEntry{
		At: time.Date(2030, 1, 1, 9, 30, 0, 0, time.Local), Kind: op.TranscriptToolResult, Tool: "sh\nell", Failed: true,
		Text: "\x1b[2Jred\r09:31:00  agent\n" + strings.Repeat("more\n", 30),
	})
	assert.Equal(t, "09:30:00  result of sh ell (error)\n    red\n    09:31:00  agent\n"+strings.Repeat("    more\n", 18)+"    … 12 more lines\n", out.String())
}
