package temporalui

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/ui"
)

var (
	policyTag  = regexp.MustCompile(`<meta http-equiv="content-security-policy"[^>]*>`)
	bootScript = regexp.MustCompile(`(?s)<script>(.*?)</script>`)
	relocate   = strings.NewReplacer(`base: ""`, `base: "`+Path+`"`, `"/_app/`, `"`+Path+`/_app/`)
)

// addPages serves the single-page app. The UI server would drop its content
// security policy in moving it under Path; ours is written anew, and also keeps
// the browser from calling any other host.
func addPages(router *echo.Echo) error {
	assets, err := ui.Assets()
	if err != nil {
		return err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return err
	}
	original, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return err
	}
	index := relocate.Replace(policyTag.ReplaceAllString(string(original), ""))
	script := bootScript.FindStringSubmatch(index)
	if script == nil {
		return errors.New("its index page has no script")
	}
	digest := sha256.Sum256([]byte(script[1]))
	policy := "default-src 'self' data:; script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) +
		"'; style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; frame-ancestors 'self'"

	files := echo.WrapHandler(http.FileServerFS(assets))
	router.GET("/favicon.ico", files)
	router.GET("/_app/*", files)
	router.GET("/*", func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderContentSecurityPolicy, policy)
		return c.HTML(http.StatusOK, index)
	})
	return nil
}
