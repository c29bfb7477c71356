// Package assets embeds the web interface's styles, scripts and images.
package assets

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"sync"

	"github.com/gin-gonic/gin"
)

//go:embed files
var files embed.FS

// Version changes whenever a file does, so that browsers can keep each for ever.
var Version = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, name := range Named("*") {
		content, _ := files.ReadFile("files/" + name) // It was listed a moment ago.
		hash.Write(content)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

// Named lists the files that match a pattern, in order.
func Named(pattern string) []string {
	names, _ := fs.Glob(files, "files/"+pattern) // Only a malformed pattern fails.
	for i, name := range names {
		names[i] = path.Base(name)
	}
	return names
}

// URL is where a file is served.
func URL(name string) string { return "/assets/" + Version() + "/" + name }

// Mount serves the files.
func Mount(router gin.IRouter) {
	router.GET("/assets/:version/:name", func(c *gin.Context) {
		if c.Param("version") == Version() {
			c.Header("Cache-Control", "public, max-age=31536000, immutable")
		}
		http.ServeFileFS(c.Writer, c.Request, files, "files/"+c.Param("name"))
	})
}
