package op

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// specimen has a field of every shape and rule.
type specimen struct {
	InSpace
	ID         Ref                `json:"id,omitempty" rule:"own=task"`
	Title      string             `json:"title,omitempty" rule:"format=line,max=10"`
	Rename     *string            `json:"rename,omitempty" rule:"min=1"`
	Key        string             `json:"key,omitempty" rule:"format=key"`
	Space      string             `json:"space,omitempty" rule:"format=space_key"`
	Email      string             `json:"email,omitempty" rule:"format=email"`
	URL        string             `json:"url,omitempty" rule:"format=url"`
	Outcome    Outcome            `json:"outcome,omitempty"`
	Count      int32              `json:"count,omitempty" rule:"min=1,max=500"`
	Big        int64              `json:"big,omitempty"`
	Share      float64            `json:"share,omitempty"`
	Held       *bool              `json:"held,omitempty"`
	At         *time.Time         `json:"at,omitempty"`
	Priority   Nullable[int32]    `json:"priority,omitzero"`
	Labels     *[]string          `json:"labels,omitempty" rule:"max=2,each=3"`
	Properties map[string]*string `json:"properties,omitempty" rule:"max=2,each=3"`
	Headers    map[string]string  `json:"headers,omitempty"`
	Env        []EnvVar           `json:"env,omitempty"`
	Document   json.RawMessage    `json:"document,omitempty"`
	Details    json.RawMessage    `json:"details,omitempty" rule:"scrub"`
	Log        string             `json:"log,omitempty" rule:"scrub,max=8"`
	Password   string             `json:"password,omitempty" rule:"secret,format=key"`
	Content    []byte             `json:"content,omitempty" rule:"max=4"`
	Kind       string             `json:"kind,omitempty" rule:"rest"`
	Internal   bool               `json:"-"`
}

var specimens = &Decl{Ignored: []string{"vendor"}, in: reflect.TypeFor[specimen]()}

func decodeSpecimen(t *testing.T, in Input) specimen {
	t.Helper()
	value, err := specimens.Decode(in)
	require.NoError(t, err)
	return *value.(*specimen)
}

func requireRefusal(t *testing.T, err error, status int, code, field string) string {
	t.Helper()
	refusal := AsError(err)
	require.NotNil(t, refusal, "it was accepted")
	assert.Equal(t, status, refusal.Status, refusal.Message)
	assert.Equal(t, code, refusal.Code)
	if field != "" {
		assert.Equal(t, []string{field}, refusal.Fields)
		assert.Contains(t, refusal.Message, field)
	}
	return refusal.Message
}

func TestDecodeAccepts(t *testing.T) {
	for body, want := range map[string]specimen{
		``:                                       {},
		"\uFEFF { } \n":                          {},
		`{"title":null,"held":null,"id":null}`:   {},
		`{"vendor":{"any":"\u0000"}}`:            {},
		`{"title":1,"title":"last"}`:             {Title: "last"},
		`{"document":{"a":1, "a":2}}`:            {Document: json.RawMessage(`{"a":1,"a":2}`)},
		`{"title":"\ud800"}`:                     {Title: "\uFFFD"},
		`{"content":"AAEC\/w\n"}`:                {Content: []byte{0, 1, 2, 255}},
		`{"key":""}`:                             {},
		`{"id":9007199254740993}`:                {ID: "9007199254740993"},
		`{"big":9007199254740993,"count":3.0}`:   {Big: 9007199254740993, Count: 3},
		`{"ti\u0074le" : "a\",:]}\\"}`:           {Title: `a",:]}\`},
		`{"held":false,"share":-1.5e2}`:          {Held: new(false), Share: -150},
		`{"priority":null}`:                      {Priority: Nullable[int32]{Given: true}},
		`{"priority":0}`:                         {Priority: Set[int32](0)},
		`{"labels":[ ]}`:                         {Labels: &[]string{}},
		`{"properties":{"a":null,"b":""}}`:       {Properties: map[string]*string{"a": nil, "b": new("")}},
		`{"content":"AAEC/w=="}`:                 {Content: []byte{0, 1, 2, 255}},
		`{"at":"2030-01-31T10:00:00+01:00"}`:     {At: new(time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC))},
		`{"document":[12345678901234567890123]}`: {Document: json.RawMessage(`[12345678901234567890123]`)},
		`{"document":"\\u0000"}`:                 {Document: json.RawMessage(`"\\u0000"`)},
		"{\"log\":\"123456\\u0000\xff\"}":        {Log: "123456\uFFFD\uFFFD"},

		"{\"details\":{\"\\u0000\":[\"\\ud800\xff\\ud83d\\ude00\",true,1e999999]}}": {
			Details: json.RawMessage("{\"\uFFFD\":[\"\uFFFD\uFFFD😀\",true,\"1e999999\"]}"),
		},
	} {
		if want.ID == "" {
			want.ID = "7"
		}
		assert.Equal(t, want, decodeSpecimen(t, Input{Body: []byte(body), OwnTask: 7}), body)
	}
}

func TestDecodeRefusesBadValues(t *testing.T) {
	for body, field := range map[string]string{
		`{"id":""}`: "id", `{"id":1.5}`: "id", `{"id":true}`: "id", `{"id":"a\u0000"}`: "id",
		`{"title":1}`: "title", `{"title":"a\nb"}`: "title", `{"title":"a\u2028b"}`: "title", `{"title":"éééééé"}`: "title",
		`{"rename":" "}`: "rename", `{"rename":"\u0000"}`: "rename",
		`{"key":"Up"}`: "key", `{"key":"a\n"}`: "key", `{"space":"ABCDEFGHIJKLMNOPQ"}`: "space",
		`{"email":"Ada <ada@example.com>"}`: "email", `{"url":"javascript:alert(1)"}`: "url",
		`{"outcome":"Success"}`: "outcome", `{"outcome":""}`: "outcome",
		`{"count":0}`: "count", `{"count":"1"}`: "count", `{"count":1.5}`: "count", `{"count":4294967297}`: "count",
		`{"big":9223372036854775808}`: "big", `{"share":1e999}`: "share", `{"held":1}`: "held",
		`{"at":"tomorrow"}`: "at", `{"priority":"1"}`: "priority", `{"content":"*"}`: "content",
		`{"labels":"a"}`: "labels", `{"labels":["a","b","c"]}`: "labels", `{"labels":["a","long"]}`: "labels[1]", `{"labels":[null]}`: "labels[0]",
		`{"properties":{"a":"long"}}`: "properties.a", `{"properties":{"":"a"}}`: "properties",
		`{"properties":{"\u0000":"a"}}`: `properties."\x00"`, `{"headers":{"a":null}}`: "headers.a",
		`{"env":[{"source":"literal"}]}`: "env[0].name", `{"env":[{"name":"1A","source":"literal"}]}`: "env[0].name",
		`{"document":{"\u0000":1}}`: "document", `{"document":1e401}`: "document", `{"log":"123456789"}`: "log",
	} {
		t.Run(body, func(t *testing.T) {
			_, err := specimens.Decode(Input{Body: []byte(body), OwnTask: 7})
			requireRefusal(t, err, 422, CodeInvalid, field)
		})
	}
}

func TestDecodeRefusesUnknownFields(t *testing.T) {
	for body, field := range map[string]string{
		`{"Title":"a"}`: "Title", `{"kind":"a"}`: "kind", `{"Internal":true}`: "Internal", `{"-":true}`: "-",
		`{"nope":null}`: "nope", `{"env":[{"vendor":1}]}`: "env[0].vendor",
	} {
		_, err := specimens.Decode(Input{Body: []byte(body), OwnTask: 7})
		requireRefusal(t, err, 422, CodeUnpermittedFields, field)
	}
}

func TestDecodeRefusesWhatIsNotAnObjectInUTF8(t *testing.T) {
	for _, body := range []string{
		`null`, `[]`, `"a"`, `{`, `{} {}`, `{"title":"a",}`, "{\"title\":\"\x00\"}", "{\"title\":\"\xff\"}", "{\"\xff\":1}",
		"{\"headers\":{\"\xff\":\"a\"}}", "{\"document\":[\"\xff\"]}", `{"a":` + strings.Repeat("[", 100_000),
	} {
		_, err := specimens.Decode(Input{Body: []byte(body), OwnTask: 7})
		requireRefusal(t, err, 400, CodeMalformed, "")
	}
}

func TestDecodeNamesItsLimits(t *testing.T) {
	nested := func(depth int) Input {
		return Input{OwnTask: 7, Body: []byte(`{"document":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`)}
	}
	decodeSpecimen(t, nested(64))
	for _, depth := range []int{65, 100_000} {
		_, err := specimens.Decode(nested(depth))
		assert.Contains(t, requireRefusal(t, err, 422, CodeInvalid, "document"), "64")
	}

	_, err := specimens.Decode(Input{Body: make([]byte, MaxRequestBytes+1)})
	assert.Contains(t, requireRefusal(t, err, 413, CodeTooLarge, ""), "4 MiB")
	_, err = specimens.Decode(Input{Body: []byte(`{"id":1,"content":"AAAAAAA="}`)})
	assert.Contains(t, requireRefusal(t, err, 413, CodeTooLarge, "content"), "4 bytes")

	type upload struct {
		Content []byte `json:"content" rule:"max=26214400"`
	}
	limit := (&Decl{in: reflect.TypeFor[upload]()}).RequestLimit()
	assert.Greater(t, limit, int64(base64.StdEncoding.EncodedLen(MaxAttachmentBytes)+1<<20))
}

func TestRefusalsNeverRepeatASecret(t *testing.T) {
	for _, body := range []string{`{"id":1,"password":"Hunter2"}`, `{"id":1,"password":["Hunter2"]}`, `{"password":Hunter2}`} {
		_, err := specimens.Decode(Input{Body: []byte(body)})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "H")
	}
}

func TestOwnTaskIsOnlyADefault(t *testing.T) {
	assert.Equal(t, Ref("OPS-1"), decodeSpecimen(t, Input{Body: []byte(`{"id":"OPS-1"}`), OwnTask: 7}).ID)
	_, err := specimens.Decode(Input{OwnLease: 7})
	requireRefusal(t, err, 422, CodeInvalid, "id")
}

func TestRoutes(t *testing.T) {
	route := &Route{
		Path: "/things/:id", Only: []string{"kind", "count"}, Requires: []string{"kind"},
		Preset: func(in any) { in.(*specimen).Internal = true },
	}
	call := func(query, body string) Input {
		params, err := url.ParseQuery("id=3&" + query)
		require.NoError(t, err)
		return Input{Route: route, Params: params, Body: []byte(body)}
	}
	assert.Equal(t, specimen{ID: "3", Kind: "a", Count: 2, Internal: true}, decodeSpecimen(t, call("count=2&vendor=x", `{"id":3,"kind":"a"}`)))

	for _, c := range []struct{ query, body, code, field string }{
		{"", `{}`, CodeInvalid, "kind"},
		{"", `{"kind":"a","id":4}`, CodeInvalid, "id"},
		{"id=4", `{"kind":"a"}`, CodeInvalid, "id"},
		{"count=many", `{"kind":"a"}`, CodeInvalid, "count"},
		{"count=1,\"title\":\"a\"", `{"kind":"a"}`, CodeInvalid, "count"},
		{"kind=%00", `{}`, CodeInvalid, "kind"},
		{"", `{"kind":"a","title":"b"}`, CodeUnpermittedFields, "title"},
		{"title=b", `{"kind":"a"}`, CodeUnpermittedFields, "title"},
	} {
		_, err := specimens.Decode(call(c.query, c.body))
		requireRefusal(t, err, 422, c.code, c.field)
	}
	_, err := specimens.Decode(call("kind=%ff", ""))
	requireRefusal(t, err, 400, CodeMalformed, "kind")
}

func TestFieldsSpelledAsText(t *testing.T) {
	fields := url.Values{
		"id": {"OPS-1"}, "title": {"null"}, "held": {"false"}, "priority": nil, "labels": {"a,b", "["},
		"properties": {"a=b=c", "gone"},
		"env":        {`{"name":"A","source":"literal"}`, `[{"name":"B","source":"literal"}]`},
	}
	want := specimen{
		ID: "OPS-1", Title: "null", Held: new(false), Priority: Nullable[int32]{Given: true}, Labels: &[]string{"a,b", "["},
		Properties: map[string]*string{"a": new("b=c"), "gone": nil},
		Env:        []EnvVar{{Name: "A", Source: "literal"}, {Name: "B", Source: "literal"}},
	}
	body, err := specimens.Encode(fields)
	require.NoError(t, err)
	assert.Equal(t, want, decodeSpecimen(t, Input{Body: body}))
	assert.Equal(t, want, decodeSpecimen(t, Input{Params: fields}))

	emptyBoxes := url.Values{"id": {"1"}, "count": {""}, "outcome": {""}, "priority": {""}, "labels": {""}}
	assert.Equal(t, specimen{ID: "1", Priority: Nullable[int32]{Given: true}, Labels: &[]string{}}, decodeSpecimen(t, Input{Params: emptyBoxes}))
}

func TestValidate(t *testing.T) {
	require.NoError(t, Validate(specimen{ID: "1", Kind: "a", Log: "\x00\xff"}))
	require.NoError(t, Validate(&LogChunk{ID: 1}), "a required number may be zero")
	requireRefusal(t, Validate(specimen{}), 422, CodeInvalid, "id")
	requireRefusal(t, Validate(&specimen{ID: "1", Env: []EnvVar{{Name: "A"}}}), 422, CodeInvalid, "env[0].source")
	requireRefusal(t, Validate(specimen{ID: "1", Title: "\xff"}), 400, CodeMalformed, "title")
	requireRefusal(t, Validate(specimen{ID: "\"\xff"}), 400, CodeMalformed, "id")
	requireRefusal(t, Validate(specimen{ID: "1", Headers: map[string]string{"a": "", "\xff": ""}}), 400, CodeMalformed, "headers.\uFFFD")
}

func TestText(t *testing.T) {
	in := &specimen{SpaceKey: "OPS", Big: 7, Rename: new("a"), Priority: Set[int32](2)}
	for name, want := range map[string]string{"space_key": "OPS", "big": "7", "rename": "a", "priority": "2", "count": "", "held": "", "nope": ""} {
		assert.Equal(t, want, Text(in, name), name)
	}
}

// FuzzDecode checks that input is either refused as the caller's fault, or is free of NUL and
// comes through the client's encoding unchanged.
func FuzzDecode(f *testing.F) {
	f.Add(`{"title":"a","labels":["b"],"properties":{"c":null},"env":[{"name":"A","source":"literal"}]}`, "count=1")
	f.Add(`{"details":{"\u0000":["\ud800",1e999]},"document":[{"a":-1.5}],"content":"AA==","log":"\u0000"}`, "headers=a=b&priority=")
	f.Add(`{"at":"2030-01-31T09:00:00Z","held":true,"share":0.5}`, "id=OPS-1&env=[{}]")
	f.Fuzz(func(t *testing.T, body, query string) {
		params, _ := url.ParseQuery(query)
		value, err := specimens.Decode(Input{Body: []byte(body), Params: params, OwnTask: 7})
		if err != nil {
			require.Contains(t, []int{400, 413, 422}, AsError(err).Status)
			require.True(t, isOneLine(err.Error()), err.Error())
			return
		}
		sent, err := MarshalInput(value)
		require.NoError(t, err)
		require.NotContains(t, strings.ReplaceAll(string(sent), `\\`, ""), `\u0000`)
		again, err := specimens.Decode(Input{Body: sent})
		require.NoError(t, err)
		resent, err := MarshalInput(again)
		require.NoError(t, err)
		require.Equal(t, string(sent), string(resent))
	})
}
