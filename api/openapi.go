package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"cadence/api/op"
)

// The parts of an OpenAPI 3.1 document that are used here.
type (
	openAPI struct {
		OpenAPI    string                             `json:"openapi"`
		Info       openAPIInfo                        `json:"info"`
		Security   []securityRequirement              `json:"security"`
		Paths      map[string]map[string]apiOperation `json:"paths"`
		Components apiComponents                      `json:"components"`
	}
	openAPIInfo struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	securityRequirement map[string][]string
	apiComponents       struct {
		Schemas         op.Components             `json:"schemas"`
		SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
	}
	securityScheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
	}
	apiOperation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Description string                `json:"description"`
		Tags        []string              `json:"tags"`
		Security    []securityRequirement `json:"security,omitzero"`
		Parameters  []apiParameter        `json:"parameters,omitempty"`
		RequestBody *apiBody              `json:"requestBody,omitempty"`
		Responses   map[string]*apiBody   `json:"responses"`
	}
	apiParameter struct {
		Name        string     `json:"name"`
		In          string     `json:"in"`
		Description string     `json:"description,omitempty"`
		Required    bool       `json:"required,omitempty"`
		Schema      *op.Schema `json:"schema"`
	}
	apiBody struct {
		Description string              `json:"description,omitempty"`
		Required    bool                `json:"required,omitempty"`
		Content     map[string]apiMedia `json:"content"`
	}
	apiMedia struct {
		Schema *op.Schema `json:"schema"`
	}
)

func openAPIDocument(decls []*op.Decl) []byte {
	document := openAPI{
		OpenAPI:  "3.1.0",
		Info:     openAPIInfo{Title: "Cadence", Version: op.BuildVersion()},
		Security: []securityRequirement{{"token": {}}},
		Paths:    map[string]map[string]apiOperation{},
		Components: apiComponents{
			Schemas:         op.Components{},
			SecuritySchemes: map[string]securityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
	for _, decl := range decls {
		for i, route := range decl.Routes {
			operation := describeRoute(decl, &route, document.Components.Schemas)
			if i > 0 {
				operation.ID = fmt.Sprintf("%s_%d", decl.Name, i+1)
			}
			path := pathTemplate(route.Path)
			if document.Paths[path] == nil {
				document.Paths[path] = map[string]apiOperation{}
			}
			document.Paths[path][strings.ToLower(route.Method)] = operation
		}
	}
	data, _ := json.Marshal(document) // Nothing in it can fail to be written.
	return data
}

func pathTemplate(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if name, ok := strings.CutPrefix(segment, ":"); ok {
			segments[i] = "{" + name + "}"
		}
	}
	return Prefix + strings.Join(segments, "/")
}

func describeRoute(decl *op.Decl, route *op.Route, components op.Components) apiOperation {
	noun, _ := decl.Command()
	refusal := op.ShapeOf(reflect.TypeFor[op.ErrorBody]())
	operation := apiOperation{
		ID: decl.Name, Summary: decl.Summary, Description: "Callers: " + decl.Access.Callers() + ".", Tags: []string{noun},
		Responses: map[string]*apiBody{
			strconv.Itoa(successStatus(route)): jsonBody("The result.", components.ResultSchema(decl.OutputShape())),
			"default":                          jsonBody("A refusal.", components.ResultSchema(refusal)),
		},
	}
	if decl.Access.Anyone {
		operation.Security = []securityRequirement{}
	}
	var inBody []op.Field
	for _, field := range decl.InputFields(route) {
		switch {
		case slices.Contains(route.PathParams(), field.Name):
			operation.Parameters = append(operation.Parameters, parameter("path", field))
		case route.Method == http.MethodGet, route.Method == http.MethodDelete:
			operation.Parameters = append(operation.Parameters, parameter("query", field))
		default:
			inBody = append(inBody, field)
		}
	}
	if inBody != nil {
		schema := op.InputSchema(inBody)
		operation.RequestBody = jsonBody("", schema)
		operation.RequestBody.Required = schema.Required != nil
	}
	return operation
}

func jsonBody(description string, schema *op.Schema) *apiBody {
	return &apiBody{Description: description, Content: map[string]apiMedia{"application/json": {schema}}}
}

func parameter(in string, field op.Field) apiParameter {
	schema := op.InputSchema([]op.Field{field}).Properties[field.Name]
	description := schema.Description
	if schema.Description = ""; in == "path" {
		description = field.Doc
	}
	if field.Shape.Kind == op.MapShape {
		schema = &op.Schema{Type: "array", Items: &op.Schema{Type: "string", Description: "key=value"}}
	}
	return apiParameter{Name: field.Name, In: in, Description: description, Required: field.Rules.Required, Schema: schema}
}
