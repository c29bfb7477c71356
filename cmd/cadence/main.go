// Command cadence is Cadence's client and its worker.
package main

import (
	"context"
	"os"

	"cadence/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
