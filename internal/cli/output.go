package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"cadence/api/op"
)

func (a *app) printJSON(data []byte) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(data), "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, printableJSON(indented.String()))
	return err
}

func (o *operation) printResult(reply []byte) error {
	if o.field != "" {
		return o.printField(reply)
	}
	if o.json && o.outputFile == "" {
		return o.printJSON(reply)
	}
	shape := o.decl.OutputShape()
	result := reflect.New(shape.Type)
	if err := json.Unmarshal(reply, result.Interface()); err != nil {
		return fmt.Errorf("the server's answer is not what this version expects: %w", err)
	}
	if o.outputFile != "" {
		return o.saveContent(contentField(shape).Of(result.Elem()).Bytes())
	}
	text := render(shape, result.Elem())
	if text == "" {
		o.notef("None.")
	}
	_, err := io.WriteString(o.stdout, text)
	return err
}

// contentField returns the field of a result that holds a file, or nil.
func contentField(shape *op.Shape) *op.Field {
	for _, field := range shape.Fields() {
		if field.Shape.Kind == op.BytesShape && !field.Shape.Pointer {
			return &field
		}
	}
	return nil
}

func (o *operation) saveContent(content []byte) error {
	if o.outputFile != "-" {
		return os.WriteFile(o.outputFile, content, 0o666)
	}
	_, err := o.stdout.Write(content)
	return err
}

// render shows a list as a table and anything else as lines of field and value. A result that is
// one word, as a heartbeat's is, stands alone so that a script can compare it.
func render(shape *op.Shape, value reflect.Value) string {
	if items := shape.Field("items"); items != nil && isObjectList(items.Shape) {
		rows, _ := table(items.Shape.Elem, items.Of(value))
		return rows
	}
	text := describe(shape, value)
	if fields := shape.Fields(); len(fields) == 1 && (isObjectList(fields[0].Shape) || fields[0].Shape.Enum != nil) {
		text = describe(fields[0].Shape, fields[0].Of(value))
	}
	if text == "" {
		return ""
	}
	return strings.TrimRight(text, "\n") + "\n"
}

func isObjectList(shape *op.Shape) bool {
	return shape.Kind == op.ListShape && shape.Elem.Kind == op.ObjectShape && !shape.Pointer
}
