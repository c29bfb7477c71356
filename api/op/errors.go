package op

import (
	"errors"
	"fmt"
	"net/http"
)

// Error is a refusal, the same on every surface.
type Error struct {
	// Status is the HTTP status that carries it.
	Status  int      `json:"-"`
	Code    string   `json:"code" doc:"What went wrong, for programs."`
	Message string   `json:"message" doc:"What went wrong, for people."`
	Fields  []string `json:"fields,omitempty" doc:"The input fields at fault."`
}

// ErrorBody is how a refusal is sent.
type ErrorBody struct {
	Error *Error `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// The codes that more than one package gives or acts on.
const (
	CodeMalformed         = "malformed_request"
	CodeUnauthorized      = "unauthorized"
	CodeForbidden         = "forbidden"
	CodeNotFound          = "not_found"
	CodeTooLarge          = "too_large"
	CodeInvalid           = "invalid_request"
	CodeUnpermittedFields = "unpermitted_fields"
	CodeInternal          = "internal_error"
	CodeUnavailable       = "unavailable"
	CodeLeaseEnded        = "lease_ended"
	CodeLeaseDeferred     = "lease_deferred"
	CodeTaskOnHold        = "task_on_hold"
	CodeCheckRequired     = "check_required"
	CodeWIPLimit          = "wip_limit"
)

// Refuse builds a refusal.
func Refuse(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid refuses a field's value. The message should name the field too.
func Invalid(field, format string, args ...any) *Error {
	err := Refuse(http.StatusUnprocessableEntity, CodeInvalid, format, args...)
	err.Fields = []string{field}
	return err
}

// Conflict refuses a call that the present state forbids.
func Conflict(code, format string, args ...any) *Error {
	return Refuse(http.StatusConflict, code, format, args...)
}

// Forbidden refuses a caller who may not do this.
func Forbidden(format string, args ...any) *Error {
	return Refuse(http.StatusForbidden, CodeForbidden, format, args...)
}

// Unauthorized refuses a caller whose token is missing, unknown or dead.
func Unauthorized(message string) *Error {
	return Refuse(http.StatusUnauthorized, CodeUnauthorized, "%s", message)
}

// NotFound says that there is no such thing, or none that the caller may know of.
func NotFound(noun string, ref any) *Error {
	return Refuse(http.StatusNotFound, CodeNotFound, "%s %v was not found", noun, ref)
}

// AsError returns the refusal that err is or wraps, or nil.
func AsError(err error) *Error {
	refusal, _ := errors.AsType[*Error](err)
	return refusal
}

// HasCode reports whether err is a refusal with that code.
func HasCode(err error, code string) bool {
	refusal := AsError(err)
	return refusal != nil && refusal.Code == code
}
