package agent

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"text/template"
)

var (
	// packages pins the CLIs to the versions that the harness is tested with.
	//go:embed package.json
	packages []byte
	//go:embed image.Dockerfile.tmpl
	dockerfile string
)

// DefaultNodeImage installs the CLIs, and supplies the Node.js that two of them need.
const DefaultNodeImage = "node:26-bookworm-slim"

// Image describes an image for agents.
type Image struct {
	// Base is the image to build on, and Node one that has Node.js and npm.
	Base, Node string
	// User is who the image runs as. Empty means root.
	User string
}

// Dockerfile returns the recipe that adds git and the CLIs to the base.
func (image Image) Dockerfile() (string, error) {
	word := regexp.MustCompile(`^(\w[\w./:@-]*)?$`)
	for _, name := range []string{image.Base, image.Node, image.User} {
		if !word.MatchString(name) {
			return "", fmt.Errorf("%q is not the name of an image or a user", name)
		}
	}
	var oneLine bytes.Buffer
	if err := json.Compact(&oneLine, packages); err != nil {
		return "", err
	}
	var text strings.Builder
	err := template.Must(template.New("").Parse(dockerfile)).Execute(&text, struct {
		Image
		Packages string
	}{image, oneLine.String()})
	return text.String(), err
}
