package redact

import (
	"bytes"
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inPieces(t *testing.T, r *Redactor, text string, size int) string {
	t.Helper()
	var out strings.Builder
	w := r.Writer(&out)
	for piece := range slices.Chunk([]byte(text), size) {
		n, err := w.Write(piece)
		require.NoError(t, err)
		require.Len(t, piece, n)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestMasksHoweverTheTextIsSplit(t *testing.T) {
	const key = "first-line\nsecond-line\n}\n"
	for name, c := range map[string]struct {
		secrets    []string
		text, want string
	}{
		"whole":          {[]string{"hunter2"}, "a hunter2 b", "a # b"},
		"twice":          {[]string{"hunter2"}, "hunter2hunter2", "##"},
		"false start":    {[]string{"hunter2"}, "hunthunter2 hunt", "hunt# hunt"},
		"multi-line":     {[]string{key}, key + "end", "#\nend"},
		"CRLF":           {[]string{key}, "first-line\r\nsecond-line\r\n}\r\n", "#\r\n"},
		"stored as CRLF": {[]string{"a\r\nb"}, "a\nb", "#"},
		"line by line":   {[]string{key}, "> first-line\n> second-line\n> }", "> #\n> #\n> }"},
		"JSON":           {[]string{"a\"<é\nb"}, `"a\"<é\nb" "a\"\u003cé\nb" "a\"<\u00e9\nb"`, `"#" "#" "#"`},
		"JSON in JSON":   {[]string{`pa"ss`}, `"\"pa\\\"ss\""`, `"\"#\""`},
		"JSON slash":     {[]string{"a/b"}, `a\/b`, "#"},
		"URL":            {[]string{"p@ss word"}, "?p=p%40ss+word", "?p=#"},
		"overlapping":    {[]string{"abcd", "cdef"}, "_abcdef_", "_#_"},
		"one in another": {[]string{"bc", "abcd"}, "abcd abc", "# a#"},
		"self-overlap":   {[]string{"aba"}, "abababa", "#"},
		"blank secrets":  {[]string{"", " \n"}, "a \n b", "a \n b"},
	} {
		t.Run(name, func(t *testing.T) {
			r, want := New(c.secrets...), strings.ReplaceAll(c.want, "#", Mask)
			assert.Equal(t, want, r.String(c.text))
			for size := 1; size < len(c.text); size++ {
				assert.Equal(t, want, inPieces(t, r, c.text, size))
			}
		})
	}
}

func TestMasksInsideBase64(t *testing.T) {
	const secret = "made-up-token-123456"
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		masked := New(secret).String(base64.StdEncoding.EncodeToString([]byte(user + secret + "\n")))
		assert.Regexp(t, `^.{0,6}\[REDACTED\].{0,5}$`, masked)
	}
}

func TestHoldsBackOnlyAPossibleStart(t *testing.T) {
	var out strings.Builder
	w := New("hunter2").Writer(&out)
	for _, step := range [][2]string{{"50%", "50%"}, {" hun", " "}, {"gry", "hungry"}, {"hunter2", Mask}, {"hunt", ""}} {
		out.Reset()
		_, err := io.WriteString(w, step[0])
		require.NoError(t, err)
		assert.Equal(t, step[1], out.String())
	}
	require.NoError(t, w.Flush())
	_, err := io.WriteString(w, "er2!")
	require.NoError(t, err)
	assert.Equal(t, "hunt"+Mask+"!", out.String())
}

func TestAHugeLineTakesBoundedMemory(t *testing.T) {
	for _, filler := range []string{"x", "a"} {
		w := New("aaaaaaaa").Writer(io.Discard)
		_, err := w.Write(bytes.Repeat([]byte(filler), 40<<20))
		require.NoError(t, err)
		assert.Less(t, cap(w.held)+cap(w.out)+cap(w.secrets), 8*chunkSize)
	}
}

func TestReportsTheDestinationsError(t *testing.T) {
	reader, dst := io.Pipe()
	require.NoError(t, reader.Close())
	w := New("hunter2").Writer(dst)
	_, err := io.WriteString(w, "text ")
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.ErrorIs(t, w.Close(), io.ErrClosedPipe)
}

// maskNaively tries every pattern at every offset.
func maskNaively(text string, patterns []string) string {
	var out strings.Builder
	maskedTo := 0
	for i := range len(text) {
		end := i
		for _, pattern := range patterns {
			if strings.HasPrefix(text[i:], pattern) {
				end = max(end, i+len(pattern))
			}
		}
		if i >= maskedTo && end > i {
			out.WriteString(Mask)
		} else if i >= maskedTo {
			out.WriteByte(text[i])
		}
		maskedTo = max(maskedTo, end)
	}
	return out.String()
}

func FuzzWriter(f *testing.F) {
	f.Add("abcd", "cdef", "abcdefabc", uint8(0))
	f.Add("aab", "a", "aaabaab", uint8(1))
	f.Add("line-one\nline-two", "\xff\"", "line-one\r\nline-two \xff\"", uint8(4))
	f.Fuzz(func(t *testing.T, a, b, text string, size uint8) {
		text += a + text + b
		want := maskNaively(text, append(spellings(a), spellings(b)...))
		require.Equal(t, want, inPieces(t, New(a, b), text, int(size)+1))
	})
}
