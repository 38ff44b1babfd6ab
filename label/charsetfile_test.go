package label_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfshard/tfshard/label"
)

func TestCharsetFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("1\r\n \r\né\r\n𠮷\r\n")
	require.NoError(t, err)
	for name, content := range map[string]string{
		"one line":        "1 é𠮷",
		"wrapped":         "1<space>\né𠮷\n",
		"one a line":      "1\n \né\n𠮷\n\n   \n",
		"named space":     "1\n<space>\né\n𠮷",
		"blanks around":   "1 \n   \n\té\n𠮷  \n",
		"decomposed":      "1\n \ne\u0301\n𠮷\n",
		"BOM and CRLF":    "\ufeff1\r\n \r\né\r\n𠮷\r\n",
		"CR":              "1\r \ré\r𠮷\r",
		"UTF-16":          utf16,
		"ids in no order": "1\t \t\n3\t𠮷\n  \n0\t1\n2\té\n",
	} {
		t.Run(name, func(t *testing.T) {
			charset, err := label.ParseCharset("file:"+save(t, content), label.Options{})
			require.NoError(t, err)
			assert.Equal(t, []int32{0, 1, 2, 3}, encode(t, charset, "1 é𠮷"))
			assert.Equal(t, 5, charset.Classes())
		})
	}
}

func TestEveryLineKeepsItsID(t *testing.T) {
	for _, c := range []struct {
		content, text string
		classes       int
		ids           []int32
	}{
		{"a\nb\n\u90ce\n\uf92c\nc\n", "\u90ce\uf92cc", 6, []int32{2, 2, 4}},
		{"\uf92c\na\n", "\uf92ca", 3, []int32{0, 1}},
		{"a\n\u0958\nb\n", "\u0958b", 4, []int32{1, 2}},
		{"\u0915\n\u093c\n\u0958\n", "\u0915\u0915\u093c", 4, []int32{0, 2}},
		{"a\u0958b\u90ce\uf92cc", "\u0958bc", 7, []int32{1, 2, 5}},
		{"a\nb\na\n<x>\n<x>\nc\n", "abc", 7, []int32{2, 1, 5}},
		{"\na\n\n\u0301\n🇩🇪\n\u3000\nb\n \n", "a🇩🇪\u3000b ", 9, []int32{1, 4, 5, 6, 7}},
	} {
		charset, err := label.ParseCharset("file:"+save(t, c.content), label.Options{})
		require.NoError(t, err)
		charset, err = label.NewCharsetOf(charset.Symbols(), label.Options{}) // As from a manifest.
		require.NoError(t, err)
		assert.Equal(t, c.ids, encode(t, charset, c.text), "%+q", c.content)
		assert.Equal(t, c.classes, charset.Classes(), "%+q", c.content)
		assert.Equal(t, label.Normalize(c.text), charset.Text(c.ids))
	}
}

func TestNumberedCharsetWithSharedIDsAndAName(t *testing.T) {
	options := label.Options{Pad: "<nul>"}
	charset, err := label.ParseCharset("file:"+save(t, "0\t \n3\t<nul>\n1\tl\n2\t’\n2\t'\n"), options)
	require.NoError(t, err)
	assert.Equal(t, []int32{1, 2, 0, 2}, encode(t, charset, "l' ’"))
	assert.EqualValues(t, 3, charset.Tokens().Pad)
	assert.Equal(t, "l’", charset.Text([]int32{1, 2, 3, 3}))

	rebuilt, err := label.NewCharsetOf(charset.Symbols(), options)
	require.NoError(t, err)
	assert.Equal(t, charset.String(), rebuilt.String())
}

func TestBadCharsetFiles(t *testing.T) {
	for content, want := range map[string]string{
		"":                      "the charset is empty",
		"abc \n":                "line 1 ends in white space",
		"char\na\nb\n":          `read as one character a line: line 1 has "char", which is 4 characters`,
		"cat\nhat\nmat\n":       "no list of characters",
		"a\n\xe9\n":             "line 2 is not UTF-8",
		"a\x00b\x00":            "line 1 is not UTF-8",
		"0\ta\n999999999\tb\n":  "no line has the id 1",
		"0\t\n1\ta\n":           "line 1 has no character",
		"id\tc\n0\ta\n1\tb\n":   "does not start with an id and a tab",
		"0\ta\n1\tb\n2\tword\n": `line 3 has "word"`,
	} {
		path := save(t, content)
		_, err := label.ParseCharset("file:"+path, label.Options{})
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
}

func TestHugeFileIsRefused(t *testing.T) {
	path := save(t, "")
	require.NoError(t, os.Truncate(path, 65<<20))
	_, err := label.ParseCharset("file:"+path, label.Options{})
	assert.ErrorContains(t, err, "larger than the limit of 64 MiB")
}
