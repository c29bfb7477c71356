package web

import (
	"mime"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"cadence/api"
	"cadence/api/op"
)

// callOperation is what every form posts to: an operation's flat form, for a signed-in browser.
func (s *Site) callOperation(c *gin.Context) {
	caller, err := s.signedIn(c.Request)
	if err != nil {
		api.WriteError(c, err)
		return
	}
	decl := op.Find(c.Param("name"))
	params, badQuery := url.ParseQuery(c.Request.URL.RawQuery)
	switch {
	case decl == nil:
		err = op.NotFound("operation", c.Param("name"))
	case badQuery != nil:
		err = op.Refuse(http.StatusBadRequest, op.CodeMalformed, "the query is not properly escaped")
	case c.ContentType() != "application/json":
		// No other site can make a browser send this type, even one too old to say where a request is from.
		err = op.Refuse(http.StatusUnsupportedMediaType, op.CodeMalformed, "the request must be application/json")
	}
	if err != nil {
		api.WriteError(c, err)
		return
	}
	body, ok := api.ReadBody(c, decl.RequestLimit())
	if !ok {
		return
	}
	input := op.Input{Body: body, Params: params}
	result, err := s.Pipeline.Call(c.Request.Context(), caller, decl, input)
	if err == nil && decl == op.PasswordsSet.Decl {
		err = s.signInAgain(c, caller, input)
	}
	if err != nil {
		api.WriteError(c, err)
		return
	}
	api.WriteResult(c, http.StatusOK, result)
}

// download sends an attachment so that a browser saves it and never shows it.
func (s *Site) download(c *gin.Context) {
	caller, ok := s.requireSignIn(c)
	if !ok {
		return
	}
	in := op.ByID{SpaceKey: c.Param("space_key"), ID: op.Ref(c.Param("id"))}
	file, err := s.Pipeline.Do(c.Request.Context(), caller, op.AttachmentsGet, in)
	if err != nil {
		api.WriteError(c, err)
		return
	}
	c.Header("Content-Security-Policy", "sandbox; default-src 'none'")
	c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	c.Data(http.StatusOK, "application/octet-stream", file.Content)
}
