package label_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/label"
)

func TestNumberings(t *testing.T) {
	for _, test := range []struct {
		name           string
		first, blank   int32
		classes        int
		tokens         label.Tokens // With all four asked for.
		blankWithThose int32
	}{
		{"last", 0, 3, 4, label.Tokens{Pad: 3, Start: 4, End: 5, Unknown: 6}, 7},
		{"first", 1, 0, 4, label.Tokens{Pad: 4, Start: 5, End: 6, Unknown: 7}, 0},
		{"captcha-trainer", 1, 5, 6, label.Tokens{Pad: 4, Start: 5, End: 6, Unknown: 7}, 9},
		{"text-recognizer", 0, 3, 4, label.Tokens{Pad: 4, Start: 5, End: 6, Unknown: 7}, 3},
	} {
		t.Run(test.name, func(t *testing.T) {
			var numbering label.Numbering
			require.NoError(t, numbering.Set(test.name))
			charset := charsetOf(t, "a中𠮷", label.Options{Numbering: numbering})
			assert.Equal(t, []int32{test.first + 2, test.first, test.first + 1}, encode(t, charset, "𠮷a中"))
			assert.Equal(t, test.blank, charset.Blank())
			assert.Equal(t, test.classes, charset.Classes())
			assert.Equal(t, label.Tokens{Pad: test.blank, Start: -1, End: -1, Unknown: -1}, charset.Tokens())

			charset = charsetOf(t, "a中𠮷", label.Options{Numbering: numbering, Pad: "#", Start: "<s>", End: "</s>", Unknown: "?"})
			assert.Equal(t, test.tokens, charset.Tokens())
			assert.Equal(t, test.blankWithThose, charset.Blank())
			assert.Equal(t, test.classes+4, charset.Classes())
			assert.Equal(t, "a??", charset.Text(encode(t, charset, "a_é")))
		})
	}
	assert.EqualError(t, new(label.Case).Set("title"), `"title" is not one of keep, lower, upper`)
}

func TestEMNISTHasTheIDsOfTextRecognizer(t *testing.T) {
	options := label.Options{Numbering: label.TextRecognizer, Start: "<sos>", End: "<eos>"}
	charset, err := label.ParseCharset("emnist", options)
	require.NoError(t, err)
	assert.Equal(t, []int32{9, 10, 35, 36, 61, 62, 63, 78}, encode(t, charset, "9AZaz !?"))
	assert.Equal(t, label.Tokens{Pad: 79, Start: 80, End: 81, Unknown: -1}, charset.Tokens())
	assert.EqualValues(t, 79, charset.Blank())

	charset, err = label.ParseCharset("emnist-lower", options)
	require.NoError(t, err)
	assert.EqualValues(t, 53, charset.Tokens().Pad)
}

func TestTokensThatAreAlsoTextShiftNothing(t *testing.T) {
	charset := charsetOf(t, "a_b", label.Options{Pad: "_"})
	assert.Equal(t, charsetOf(t, "a_b", label.Options{}).String(), charset.String())

	charset = charsetOf(t, "a_^b", label.Options{Pad: "_", Start: "^", End: "^"})
	assert.Equal(t, []int32{0, 1, 2, 3}, encode(t, charset, "a_^b"))
	assert.Equal(t, label.Tokens{Pad: 5, Start: 4, End: 4, Unknown: -1}, charset.Tokens())
	assert.Equal(t, "^_", charset.Text([]int32{4, 2, 1, 4, 5}))

	charset, err := label.ParseCharset("emnist", label.Options{Numbering: label.TextRecognizer, Pad: "_", Start: "<s>", End: "</s>"})
	require.NoError(t, err)
	assert.Equal(t, label.Tokens{Pad: 79, Start: 80, End: 81, Unknown: -1}, charset.Tokens())
}

func TestLabelsAreCleaned(t *testing.T) {
	for _, test := range []struct {
		options    label.Options
		text, want string
	}{
		{label.Options{}, "e\u0301\u212b", "éÅ"},
		{label.Options{Case: label.LowerCase}, "E\u0301OД", "éoд"},
		{label.Options{Case: label.UpperCase}, "oåß", "OÅß"},
		{label.Options{Replace: map[string]string{"0": "o", "00": "e", "o": "0", " ": ""}}, "000 o", "eo0"},
		{label.Options{Replace: map[string]string{"'": "\u0301", "o\u0308": "oe"}}, "e'ö", "éoe"},
		{label.Options{Replace: map[string]string{"1": "O"}, Case: label.LowerCase}, "1", "o"},
		{label.Options{Unknown: "0"}, "ex", "e0"},
	} {
		charset := charsetOf(t, "e\u0301Å0oOeдß", test.options)
		assert.Equal(t, test.want, charset.Text(encode(t, charset, test.text)))
		assertNoAllocation(t, charset, test.text)
	}
}

func TestBadLabelLeavesIDsAlone(t *testing.T) {
	charset := charsetOf(t, "ab", label.Options{})
	ids, err := charset.Append([]int32{7}, []byte("ab\u00a0"))
	assert.Equal(t, []int32{7}, ids)
	assert.EqualError(t, err, `character '\u00a0' (U+00A0) is not in the charset`)

	_, err = charsetOf(t, "ab\ufffd", label.Options{Unknown: "?"}).Append(nil, []byte("a\xe9"))
	assert.EqualError(t, err, `label "a\xe9" is not UTF-8`)
}

func TestBadCharsets(t *testing.T) {
	for _, test := range []struct {
		chars   string
		options label.Options
		want    string
	}{
		{"", label.Options{}, "the charset is empty"},
		{"了a了", label.Options{}, "lists '了' (U+4E86) twice, at positions 1 and 3"},
		{"ée\u0301", label.Options{}, "lists 'é' (U+00E9) twice"},
		{"a\xff", label.Options{}, "not UTF-8"},
		{"a", label.Options{Numbering: 9}, "numbering 9"},
		{"a", label.Options{Replace: map[string]string{"": "a"}}, "needs some text to replace"},
		{"a", label.Options{Replace: map[string]string{"\xc3": "a"}}, "not UTF-8"},
	} {
		_, err := label.ParseCharset("chars:"+test.chars, test.options)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestMarksKeepTheirOrder(t *testing.T) {
	// NFC would sort these Thai marks.
	assert.Equal(t, []string{"ก", "\u0e38", "\u0e3a"}, charsetOf(t, "ก\u0e38\u0e3a", label.Options{}).Symbols())
}

func TestCollectedCharactersEncodeTheirLabels(t *testing.T) {
	characters := rapid.OneOf(rapid.Rune(), rapid.SampledFrom([]rune("z\t<>\u0301\u0323\u0958\u1100\u1161\u11a8")))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(characters, 1, 50, -1).Draw(t, "text")
		symbols := slices.Compact(slices.Sorted(strings.SplitSeq(label.Normalize(text), "")))
		charset, err := label.NewCharsetOf(symbols, label.Options{})
		require.NoError(t, err)
		require.Equal(t, symbols, charset.Symbols())
		require.Equal(t, label.Normalize(text), charset.Text(encode(t, charset, text)))
	})
}

func TestTextLeavesOutTokens(t *testing.T) {
	charset := charsetOf(t, "ab", label.Options{Pad: "<p>", Start: "<s>", End: "</s>"})
	const pad, start, end, blank = 2, 3, 4, 5
	assert.Equal(t, "ab\ufffd", charset.Text([]int32{start, 0, blank, pad, -1, 1, 6, end, 0}))
	shared := charsetOf(t, "ab", label.Options{Start: "<s>", End: "<s>"})
	assert.Equal(t, "b", shared.Text([]int32{2, 1, 2, 0}))
}

func TestStringTellsEncodersApart(t *testing.T) {
	seen := map[string]bool{charsetOf(t, "ba", label.Options{}).String(): true}
	all := []label.Options{
		{}, {Numbering: label.BlankFirst}, {Case: label.LowerCase}, {Start: "<x>"}, {End: "<x>"}, {Unknown: "a"},
		{Replace: map[string]string{"c": "a", "d": "b"}}, {Replace: map[string]string{"c": "b", "d": "b"}},
	}
	for _, options := range all {
		identity := charsetOf(t, "ab", options).String()
		assert.Equal(t, identity, charsetOf(t, "ab", options).String())
		seen[identity] = true
	}
	assert.Len(t, seen, len(all)+1)
}

func TestConcurrentEncoding(t *testing.T) {
	charset := charsetOf(t, "abcé", label.Options{Case: label.LowerCase})
	var group sync.WaitGroup
	for id, text := range []string{"A", "B", "C", "E\u0301"} {
		group.Go(func() {
			for range 1000 {
				ids, _ := charset.Append(nil, []byte(text))
				assert.Equal(t, []int32{int32(id)}, ids)
			}
		})
	}
	group.Wait()
}

func TestParseCharset(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("abc", []byte("xyz\n"), 0o600))
	for typed, want := range map[string]string{
		"digits": "0123456789", "file:abc": "xyz", "chars:abc": "abc", "chars:emnist": "emnist", "@. /": "@. /",
	} {
		charset, err := label.ParseCharset(typed, label.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(charset.Symbols(), ""))
	}
	for typed, want := range map[string]string{
		"abc":          "write file:abc to read it, or chars:abc",
		"EMNIST":       "write emnist for that charset",
		"digit":        "or one of alphanumeric, ",
		"a-z0-9":       "there are no ranges",
		"file:missing": "open missing",
	} {
		_, err := label.ParseCharset(typed, label.Options{})
		assert.ErrorContains(t, err, want)
	}
	for name := range strings.FieldsSeq("digits decimal-number arithmetic letters letters-upper alphanumeric alphanumeric-upper emnist") {
		_, err := label.ParseCharset(name, label.Options{})
		assert.NoError(t, err)
	}
}

func BenchmarkCharset(b *testing.B) {
	for name, text := range map[string]string{"captcha": "4fkq7", "line": strings.Repeat("敏捷的棕色狐狸", 6)} {
		charset, content := charsetOf(b, "47fkq敏捷的棕色狐狸", label.Options{}), []byte(text)
		b.Run(name, func(b *testing.B) {
			var ids []int32
			for b.Loop() {
				ids, _ = charset.Append(ids[:0], content)
			}
		})
	}
}
