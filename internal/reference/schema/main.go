// Command schema writes the JSON Schema of a space's file from its types.
package main

//go:generate go run . ../../../docs/reference/cadence.schema.json

import (
	"log"
	"os"

	"cadence/api/op/spacefile"
)

func main() {
	schema, err := spacefile.Schema()
	if err == nil {
		err = os.WriteFile(os.Args[1], schema, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
