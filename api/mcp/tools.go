package mcp

import (
	"bytes"
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadence/api/op"
)

// describeTool gives no output schema: a client that had one would hold refusals to it too, and it
// would treble what a model has to read.
func describeTool(decl *op.Decl) *sdk.Tool {
	schema, _ := json.Marshal(op.InputSchema(decl.InputFields(nil))) // Nothing in it can fail to be written.
	return &sdk.Tool{
		Name: decl.Name, Description: decl.Summary, InputSchema: json.RawMessage(schema),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: decl.Effect == op.Reads, OpenWorldHint: new(false)},
	}
}

// clientArguments are added to every tool by some client: this one by Gemini CLI.
var clientArguments = []string{"wait_for_previous"}

// maxTextBytes is more than a model can read, and than a full page of long texts. Past it, a second copy only doubles the wait.
const maxTextBytes = 8 << 20

func (s *Server) toolHandler(decl *op.Decl) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		x, arguments := exchangeOf(ctx), request.Params.Arguments
		if bytes.Equal(arguments, []byte("null")) {
			arguments = nil
		}
		result, err := s.pipeline.Call(x.ctx, x.caller, decl, op.Input{Body: arguments, Ignored: clientArguments})
		refusal := op.AsError(err)
		if refusal != nil {
			result = op.ErrorBody{Error: refusal}
		} else if err != nil {
			return nil, err
		}
		structured, err := op.Marshal(result)
		if err != nil {
			return nil, err
		}
		var text string
		switch {
		case refusal != nil:
			text = refusal.Message
		case len(structured) > maxTextBytes:
			text = "The result is too long to repeat as text. It is in structuredContent."
		default:
			text = string(structured)
		}
		return &sdk.CallToolResult{
			IsError: refusal != nil, Content: []sdk.Content{&sdk.TextContent{Text: text}}, StructuredContent: json.RawMessage(structured),
		}, nil
	}
}
