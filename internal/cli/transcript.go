package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"cadence/api/op"
)

// shownToolLines is how much of a tool's input or output is shown. --json has all of it.
const shownToolLines = 20

// followable reports whether the operation reads something that grows while a lease runs.
func (o *operation) followable() bool {
	return o.decl == op.LeasesLogs.Decl || o.decl == op.LeasesTranscript.Decl
}

// pageAsText reads a page of a log or of a transcript, which differ only in what they carry.
func pageAsText(reply []byte) (op.LogPage, error) {
	var page struct {
		op.LogPage
		Entries []op.TranscriptEntry
	}
	err := json.Unmarshal(reply, &page)
	var text strings.Builder
	for _, entry := range page.Entries {
		writeEntry(&text, entry)
	}
	page.Text += text.String()
	return page.LogPage, err
}

// writeEntry indents all of an entry's text, so that none of it can pass for a heading.
func writeEntry(out *strings.Builder, entry op.TranscriptEntry) {
	tool := shorten(printable(entry.Tool), 200)
	heading := cmp.Or(map[op.TranscriptKind]string{
		op.TranscriptMessage: "agent", op.TranscriptToolCall: "call " + tool, op.TranscriptToolResult: "result of " + tool,
	}[entry.Kind], string(entry.Kind))
	if entry.Failed {
		heading += " (error)"
	}
	fmt.Fprintf(out, "%s  %s\n", entry.At.Local().Format(time.TimeOnly), heading)

	lines := strings.Split(strings.TrimRight(printable(entry.Text), "\n"), "\n")
	if more := len(lines) - shownToolLines; more > 1 && tool != "" {
		lines = append(lines[:shownToolLines], fmt.Sprintf("… %d more lines", more))
	}
	for _, line := range lines {
		out.WriteString(strings.TrimRight("    "+line, " ") + "\n")
	}
}
