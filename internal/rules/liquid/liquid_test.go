package liquid

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sample = `{
	"verdict": "spam", "confidence": 0.98, "nothing": null, "no": false, "quoted": "0.3",
	"big": 9007199254740993, "million": 1e6, "huge": 1e999999999, "markup": "{{ result.big }}",
	"object": {"k": 1, "a-b": "<é>"}, "none": [], "tags": ["b", "C", "a", "b"],
	"rows": [{"id": 10, "ok": true, "note": "x"}, {"id": 9.5, "ok": false}]
}`

func result(document string) map[string]json.RawMessage {
	return map[string]json.RawMessage{"result": json.RawMessage(document)}
}

func gate(condition string) string {
	return "{% if " + condition + " %}failed{% else %}passed{% endif %}"
}

var rendered = [][2]string{
	{"", ""},
	{" {{ result.verdict }}\n", "spam"},
	{"{{ result.nothing }}\n", ""},
	{"{{ result.markup }}", "{{ result.big }}"},
	{gate("result.verdict == 'spam'"), "failed"},
	{gate("result.confidence > 0.9"), "failed"},
	{gate("result.confidence < 0.5"), "passed"},
	{gate("result.big == 9007199254740992"), "passed"},
	{gate("result.big > 9007199254740992.5"), "failed"},
	{gate("result.million == 1000000.0"), "failed"},
	{gate("result.nothing == nil and result.nothing != 0"), "failed"},
	{gate("result.none == empty and result.nothing == blank and result.verdict != blank"), "failed"},
	{gate("result contains 'absent' and result.absent"), "passed"},
	{gate("result.tags contains 'a' and result.verdict contains 'pa'"), "failed"},
	{gate("true or (false and false)"), "failed"},
	{gate("(true or false) and false"), "passed"},
	{"{{ result.big }} {{ result.big | plus: 2 }}", "9007199254740993 9007199254740995"},
	{"{{ 'n' | append: result.million }} {{ 007 | json }}", "n1000000 7"},
	{"{{ 0.1 | plus: 0.2 }} {{ result.confidence | times: 100 }} {{ result.quoted | minus: 1 | abs }}", "0.3 98 0.7"},
	{"{{ 7 | divided_by: 2 }} {{ -7 | divided_by: 2 }} {{ 7 | times: 1.0 | divided_by: 2 }} {{ -7 | modulo: 3 }}", "3 -4 3.5 2"},
	{"{{ 1.005 | round: 2 }} {{ 1.2 | ceil }} {{ 1.8 | floor }} {{ 5 | at_most: 3 | at_least: 4 }}", "1.01 2 1 4"},
	{"{{ result.object }} {{ result.none }} {{ result.verdict | json }}", `{"a-b":"<é>","k":1} [] "spam"`},
	{`{{ result.object.a-b.size }} {{ result["object"].k }} {{ result.tags[-2] }} {{ result.rows.last.id }}`, "3 1 a 9.5"},
	{"{{ result.nothing | default: 'x' }} {{ result.no | default: 'x', allow_false: true }}", "x false"},
	{"{{ result.rows | sort: 'id' | map: 'id' | join: ',' }} {{ result.rows | sum: 'id' }}", "9.5,10 19.5"},
	{"{{ result.rows | where: 'ok' | size }} {{ result.rows | where: 'id', 3 | first | default: '-' }}", "1 -"},
	{"{{ result.tags | uniq | sort_natural | reverse | concat: result.tags | compact | join }}", "C b a b C a b"},
	{"{{ 'a,b,,' | split: ',' }} {{ 'héllo' | slice: -4, 2 | upcase }} {{ 'a.b' | replace: '.', '/' }}", `["a","b"] ÉL a/b`},
	{"{{ 'one two three' | truncate: 6 }} {{ 'one two three' | truncatewords: 2, '' }}", "one... one two"},
	{"{{ '2026-03-08T07:00:00Z' | date: '%d/%m %H' }} {{ 0 | date: '%Y %H' }}", "08/03 07 1970 00"},
	{"{% unless result.no %}a{% endunless %}{% if false %}b{% elsif 1 %}c{% endif %}", "ac"},
	{"{% case result.million %}{% when '1000000' %}a{% when 1, 1000000 %}b{% else %}c{% endcase %}", "b"},
	{"{% for n in (1..9) reversed offset: 1 limit: 3 %}{{ forloop.index }}:{{ n }} {% endfor %}", "1:4 2:3 3:2"},
	{"{% for n in (1..9) %}{% if n == 2 %}{% continue %}{% elsif n > 3 %}{% break %}{% endif %}{{ n }}{% endfor %}", "13"},
	{"{% for p in result.object %}{{ p[0] }};{% endfor %}{% for n in result.none %}{% else %}none{% endfor %}", "a-b;k;none"},
	{"{% assign n = 5 %}{% capture c %}{% for n in (1..2) %}{{ n }}{% endfor %}{% endcapture %}{{ n }}{{ c }}", "512"},
	{"a {%- if true -%} b {%- else -%} x {%- endif -%} c {{- 'd' }} e", "abcd e"},
	{"{% raw %}{{ other }}{% endraw %}{% comment %}{{ other }}{% endcomment %}", "{{ other }}"},
}

func TestRenders(t *testing.T) {
	variables, err := Decode(result(sample))
	require.NoError(t, err)
	for _, c := range rendered {
		template, err := Parse(c[0], "result")
		require.NoError(t, err, c[0])
		got, err := template.Execute(variables)
		require.NoError(t, err, c[0])
		assert.Equal(t, c[1], got, c[0])
	}
	untouched, err := Decode(result(sample))
	require.NoError(t, err)
	assert.Equal(t, untouched, variables)
}

var refused = [][2]string{
	{"{{ result.verdict", "not closed"},
	{"{{}}", "empty or not closed"},
	{"{% if result.a }", "not closed"},
	{"{% if true %}a{% else if result.a %}b{% endif %}", `nothing can follow "else"`},
	{"{% if true %}{% else %}{% elsif true %}{% endif %}", "must be the last branch"},
	{"{% if true %}", "unterminated"},
	{"{% comment %}", "not closed"},
	{"{% if %}{% endif %}", "ends too soon"},
	{gate("result.a = 1"), `unexpected "="`},
	{"{% if false %}{{ result | shout }}{% endif %}", `unknown filter "shout"`},
	{"\n{% if false %}{{ task.title }}{% endif %}", `line 2: unknown variable "task" (known: result)`},
	{"{{ result[task] }}", "unknown variable"},
	{"{% for n in result %}{% endfor %}{{ n }}", "unknown variable"},
	{"{{ result | append }}", "needs more arguments"},
	{"{{ result | upcase: 1 }}", "too many arguments"},
	{"{% include 'x' %}", `unknown tag "include"`},
	{"{% render 'x' %}", `unknown tag "render"`},
	{"{% break %}", "not inside a loop"},
	{"{{ 99999999999999999999 }}", "out of range"},
	{gate("true or false and false"), "group them with parentheses"},
	{gate("false and false or true"), "group them with parentheses"},
	{gate(strings.Repeat("(", 99) + "1" + strings.Repeat(")", 99)), "nests at most"},
	{strings.Repeat("x", MaxSourceBytes+1), "at most 64 KiB"},
}

func TestParseRefuses(t *testing.T) {
	for _, c := range refused {
		_, err := Parse(c[0], "result")
		require.ErrorContains(t, err, c[1], "%.80s", c[0])
	}
}

var failing = map[error][]string{
	ErrMissing: {
		"{{ result.absent }}", "{{ result.absent | default: 1 }}", gate("result.absent"), gate("result.absent == nil"),
		"{{ result.size }}", "{{ result.nothing.key }}", "{{ result.tags[4] }}", "{{ result.none.first }}",
		"{% for n in result.absent %}{% endfor %}", "{% if false %}{% assign a = 1 %}{% endif %}{{ a }}",
		"{{ result.rows | map: 'note' }}", "{{ result.rows | where: 'note', 'x' }}",
		"{{ result.rows | sum: 'note' }}", "{{ result.rows | sort: 'note' }}",
	},
	ErrType: {
		gate("result.nothing < 0.5"), gate("0.5 >= result.nothing"), gate("result.nothing <= nil"),
		gate("result.verdict < 0.5"), gate("result.quoted < 0.5"), gate("result.no > 0"), gate("result.tags > 0"),
		"{% assign c = result.nothing %}" + gate("c < 0.5"),
		gate("result.nothing contains 'spam'"), gate("result.verdict contains result.nothing"),
		"{{ result.nothing | plus: 0 }}", "{{ result.verdict | times: 1 }}", "{{ result.nothing | size }}",
		"{{ result.tags | sum }}", "{{ result.rows | sort }}", "{{ result.verdict | slice: 2, -5 }}",
		"{% for n in result.nothing %}{% endfor %}", "{{ result.verdict | date: '%Y' }}",
	},
	ErrLimit: {
		"{{ (1..1000000000) | join }}", "{{ (1..result.big) }}", gate("result.huge > 1"),
		"{{ 1 | round: 999999999 }}", "{{ 0 | date: '%0999999999d' }}",
		"{% assign s = 'x' %}{% for n in (1..99) %}{% assign s = s | append: s %}{% endfor %}",
		"{% assign s = 'x' %}{% for n in (1..99) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}",
		"{% assign s = 'xx' %}{% for n in (1..99) %}{% assign s = s | replace: 'x', s %}{% endfor %}",
		"{% assign l = result.rows %}{% for n in (1..99) %}{% assign l = l | concat: l %}{% endfor %}",
		"{% assign x = 9 %}{% for n in (1..99) %}{% assign x = x | times: x %}{% endfor %}",
		"{% assign s = (1..9999) | join %}{{ (1..9999) | join: s }}",
		"{% for a in (1..999) %}{% for b in (1..999) %}{% endfor %}{% endfor %}",
	},
}

func TestRenderFails(t *testing.T) {
	for want, sources := range failing {
		for _, source := range sources {
			template, err := Parse(source, "result")
			require.NoError(t, err, source)
			got, err := template.Render(result(sample))
			require.ErrorIs(t, err, want, source)
			assert.Empty(t, got)
		}
	}
}

func TestErrorsSayWhatAndWhere(t *testing.T) {
	for _, c := range [][3]string{
		{"ok\n{{ result.object.absent.more }}", sample, "line 2: result.object.absent is missing"},
		{gate("result.nothing < 0.5"), sample, "wrong kind of value: cannot compare null with a number"},
		{"{{ 1 | divided_by: 0 }}", sample, "division by zero"},
		{"", "{", "result is not JSON: unexpected EOF"},
		{"", "{} {}", "result is not JSON: there is more after its value"},
	} {
		template, err := Parse(c[0], "result")
		require.NoError(t, err)
		_, err = template.Render(result(c[1]))
		require.EqualError(t, err, c[2])
	}
}

func TestLargeValuesAreWithinTheLimits(t *testing.T) {
	description := strings.Repeat("d", 1<<20)
	template, err := Parse("{% if result.log contains 'panic' %}{{ result.body | strip }}{% endif %}", "result")
	require.NoError(t, err)
	got, err := template.Render(result(`{"body":"` + description + `","log":"` + strings.Repeat("l", 24<<20) + `panic"}`))
	require.NoError(t, err)
	assert.Len(t, got, len(description))
}

func FuzzRender(f *testing.F) {
	for _, c := range append(rendered, refused[:len(refused)-1]...) {
		f.Add(c[0], sample)
	}
	for _, source := range append(failing[ErrMissing], failing[ErrType]...) {
		f.Add(source, sample)
	}
	f.Fuzz(func(t *testing.T, source, document string) {
		template, err := Parse(source, "result")
		if err != nil {
			return
		}
		got, err := template.Render(result(document))
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
		}
		require.LessOrEqual(t, len(got), MaxOutputBytes)
		require.Equal(t, strings.TrimSpace(got), got)
	})
}
