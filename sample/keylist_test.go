package sample_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
)

func TestKeyListKeepsAnyKey(t *testing.T) {
	keys := []string{"a/b c.jpg", "#1", " padded ", `"quoted"`, "two\nlines", "tab\there", "\xff\x00", "猫.png"}
	var text []byte
	for _, key := range keys {
		text = sample.AppendKeyLine(text, key, "test")
	}
	list, err := sample.ReadKeyList(bytes.NewReader(text))
	require.NoError(t, err)
	assert.Equal(t, keys, list.Unused())
	require.ErrorContains(t, list.CheckUsed(), `such as "a/b c.jpg"`)
	for _, key := range keys {
		assert.False(t, list.Has(key, "train"), key)
		assert.True(t, list.Has(key, "test"), key)
	}
	assert.Empty(t, list.Unused())
}

func TestKeyListAsPeopleSaveIt(t *testing.T) {
	list, err := sample.ReadKeyList(strings.NewReader("\ufeff# dropped\r\n\r\n  ./a/1.png \r\na\\2.png\r\n\"cafe\u0301.png\"\r\ngone.png"))
	require.NoError(t, err)
	for _, key := range []string{"a/1.png", "a/2.png", "caf\u00e9.png"} {
		assert.True(t, list.Has(key, "any"), key)
	}
	assert.Equal(t, []string{"gone.png"}, list.Unused())
	require.NoError(t, list.CheckUsed())

	_, err = sample.ReadKeyList(strings.NewReader("a\n\"b\",\"c\""))
	assert.ErrorContains(t, err, "line 2")
}

// FuzzKeyList reads any text as a list, and also writes it as one key, which must be found again.
func FuzzKeyList(f *testing.F) {
	f.Add("# note\r\n./a\\b.png\ttrain\n\"caf\\u00e9\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := sample.ReadKeyList(strings.NewReader(text)); err == nil {
			require.Len(t, list.Unused(), list.Len())
		}
		list, err := sample.ReadKeyList(bytes.NewReader(sample.AppendKeyLine(nil, text, "test")))
		require.NoError(t, err)
		require.True(t, text == "" || list.Has(text, "test") && !list.Has(text, "train"))
	})
}
