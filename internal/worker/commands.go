package worker

import "github.com/spf13/cobra"

// Settings say where the server is and who is calling.
type Settings struct{ URL, Token, Space string }

// Commands returns the commands that belong under `cadence worker`.
func Commands(func() (Settings, error)) []*cobra.Command { return nil }
