package dump_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/dump"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
)

// described returns the description of a set whose label is a class or a text with the given names.
func described(t *testing.T, kind string, names ...string) schema.Description {
	label := sample.Field{Name: sample.Label, Kind: kind, Classes: names}
	if kind == "text" {
		label.Classes, label.Charset = nil, names
	}
	m, err := schema.Own.For(sample.Spec{{Name: "image", Kind: "image"}, label, {Name: "tags", Kind: "classes", Classes: []string{"z", "unused", "a"}}})
	require.NoError(t, err)
	d := m.Describe()
	d.Transform = "gray"
	return d
}

// fullLines publishes a sample for each label, and returns them in the full form.
func fullLines(t *testing.T, d schema.Description, labels ...any) (lines []string, folder string) {
	var payloads [][]byte
	for i, label := range labels {
		payloads = append(payloads, fixture.Features{"image": fixture.PNG(2, 2, 0), "key": fmt.Sprint("k", i), "label": label, "tags": 2}.Example())
	}
	folder = t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{Description: d}, record.None, payloads))
	in, err := inspect.Open(t.Context(), folder, shard.Options{})
	require.NoError(t, err)
	return strings.SplitAfter(text(t, in, dump.Options{Full: true}), "\n")[:len(labels)], folder
}

func restoredDescription(t *testing.T, lines string) schema.Description {
	t.Helper()
	manifest, err := dump.Restore(t.Context(), "lines", strings.NewReader(lines), t.TempDir(), reshard.Options{})
	require.NoError(t, err)
	return manifest.Description
}

func TestAnyOneLineRestoresTheWholeManifest(t *testing.T) {
	texts, classes := described(t, "text", "z", "<nul>", "b", "a"), described(t, "class", "owl", "dog", "cat")
	for d, labels := range map[*schema.Description][]any{&texts: {"ab", "b"}, &classes: {1, 0}} {
		lines, folder := fullLines(t, *d, labels...)
		require.NoError(t, os.RemoveAll(folder))
		for _, line := range lines {
			assert.Equal(t, *d, restoredDescription(t, line))
			assert.NotContains(t, line, "unused", "grep would match it")
		}
	}
}

func TestALargeManifestIsNotRepeatedAndNeverGuessed(t *testing.T) {
	var charset []string
	for i := range 3000 {
		charset = append(charset, string(rune(0x4e00+i*7919%3000)))
	}
	d := described(t, "text", charset...)
	lines, folder := fullLines(t, d, charset[5], charset[9])
	assert.Less(t, len(lines[1]), 1000)
	assert.Equal(t, d, restoredDescription(t, lines[1]), "from the manifest beside the file")
	require.NoError(t, os.RemoveAll(folder))
	assert.Equal(t, d, restoredDescription(t, lines[0]+lines[1]))
	_, err := restore(t, lines[1])
	assert.ErrorContains(t, err, "keep the first line")
}

func TestEditsKeepTheOtherIDs(t *testing.T) {
	lines, _ := fullLines(t, described(t, "text", "z", "b"), "b")
	assert.Equal(t, []string{"z", "b", "a"}, restoredDescription(t, strings.Replace(lines[0], `["b"]`, `["ab"]`, 1)).Charset)

	lines, _ = fullLines(t, described(t, "text", "z", "\u0958"), "z\u0915\u093c")
	assert.Equal(t, []string{"z", "\u0958"}, restoredDescription(t, lines[0]).Charset, "the parts of a symbol are not new")

	lines, _ = fullLines(t, described(t, "class", "owl", "dog", "cat"), 1)
	assert.Equal(t, []string{"owl", "wolf", "cat"}, restoredDescription(t, strings.Replace(lines[0], `"dog"`, `"wolf"`, 1)).Classes)
	untagged := restoredDescription(t, strings.Replace(lines[0], `,"tags":{"int64":[2]}`, "", 1))
	assert.Equal(t, []string{"owl", "dog", "cat"}, untagged.Classes)
	assert.NotContains(t, untagged.Features, "tags")
}

func TestRestoreRefusesWhatCouldNotBeRead(t *testing.T) {
	texts, _ := fullLines(t, described(t, "text", "a"), "a", "a")
	classes, _ := fullLines(t, described(t, "class", "owl", "dog"), 1, 1)
	png := fixture.PNG(2, 2, 0)
	for _, c := range []struct {
		lines                 []string
		pattern, with, reason string
	}{
		{texts, `\["a"\]`, `[{"base64":"/w=="}]`, "UTF-8"},
		{texts, `"k1"`, `"k0"`, "the same key"},
		{texts, `"base64":"[^"]*"`, `"base64":"` + base64.StdEncoding.EncodeToString(png[:len(png)-20]) + `"`, "PNG"},
		{texts, `"label":[^}]*},`, "", `"label" is missing`},
		{texts, `\[2\]`, "[3]", "its class is 3"},
		{texts, `"manifest":"[^"]*"`, `"manifest":"1:AAAA"`, "damaged"},
		{classes, `"class":"dog",(.*)\[1\]`, "$1[2]", "its class is 2"},
		{classes, `\[1\]`, "[-1]", "its class is -1"},
		{classes, `\[1\]`, "[7]", "the ids 1 and 7"},
	} {
		_, err := restore(t, c.lines[0]+regexp.MustCompile(c.pattern).ReplaceAllString(c.lines[1], c.with))
		assert.ErrorContains(t, err, c.reason)
	}
}

func TestARepeatedKeyIsFoundAmongKeysOnDisk(t *testing.T) {
	defer func(limit int) { spill.ListLimit = limit }(spill.ListLimit)
	spill.ListLimit = 16
	lines, _ := fullLines(t, described(t, "text", "a"), slices.Repeat([]any{"a"}, 300)...)
	all := strings.Join(lines, "")
	_, err := restore(t, all)
	require.NoError(t, err)
	_, err = restore(t, all+lines[200]+lines[7]+lines[200])
	assert.EqualError(t, err, "lines: record 300 (k200): record 200 is in its split too, and has the same key")
}

func TestRecordsWithANumberToRegressOnAreRestoredAndFoundByKey(t *testing.T) {
	picture := base64.StdEncoding.EncodeToString(fixture.PNG(2, 2, 0))
	for _, keyFeature := range []string{"key", "file_name"} {
		in, err := restore(t, fmt.Sprintf(`{"features":{"image":{"bytes":[{"base64":%q}]},%q:{"bytes":["a.png"]},"label":{"float":[0.5]}}}`, picture, keyFeature))
		require.NoError(t, err)
		assert.Contains(t, text(t, in, dump.Options{Keys: []string{"a.png"}}), `"label":[0.5]`)
	}
}
