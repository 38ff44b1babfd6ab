package protocol_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/source/internal/protocol"
	"github.com/tfshard/tfshard/store"
)

// walk returns the files of a protocol. The text is db/database.yml, and the paths of the others are below db.
func walk(t *testing.T, name, text string, others map[string]string) ([]*protocol.File, error) {
	files := fixture.Files{"db/database.yml": []byte(text)}
	for path, content := range others {
		files["db/"+path] = []byte(content)
	}
	t.Chdir(files.Write(t))
	registry, err := protocol.Load(t.Context(), "db/database.yml", store.OrDefault(nil), unicode.UTF8)
	if err != nil {
		return nil, err
	}
	chosen, err := registry.Protocol(name)
	if err != nil {
		return nil, err
	}
	var all []*protocol.File
	for _, subset := range chosen.Subsets() {
		members, err := chosen.Subset(t.Context(), subset)
		if err != nil {
			return nil, err
		}
		all = append(all, members...)
	}
	return all, nil
}

func only(definition string) string { return "Protocols: {D: {T: {P: " + definition + "}}}\n" }

func ids(files []*protocol.File) (ids []string) {
	for _, file := range files {
		ids = append(ids, file.Subset+" "+file.URI)
	}
	return ids
}

func TestIDsStayAsTyped(t *testing.T) {
	files, err := walk(t, "", only("{scope: file, train: {uri: a.lst}, dev: [{uri: [007, b]}, {uri: [no]}], test: {uri: [b, c]}}"),
		map[string]string{"a.lst": "\ufeffa \r\n\r\nc\r\n"})
	require.NoError(t, err)
	assert.Equal(t, []string{"development 007", "development b", "development no", "test b", "test c", "train a", "train c"}, ids(files))
}

func TestProtocolsCombineOthersInLinearTime(t *testing.T) {
	text := "Requirements: [more/base.yml]\nProtocols:\n  X:\n    T:\n      P0: {train: {D.T.P: [train, test]}}\n"
	for n := range 64 {
		text += fmt.Sprintf("      P%d: {train: {X.T.P%d: [train, train]}}\n", n+1, n)
	}
	files, err := walk(t, "X.T.P64", text, map[string]string{"more/base.yml": only("{train: {uri: a.lst}, test: {uri: [b]}}"), "more/a.lst": "a"})
	require.NoError(t, err)
	assert.Equal(t, []string{"train a", "test b"}, ids(files))
}

func TestFieldsAreReadWhenAskedForAndOnce(t *testing.T) {
	files, err := walk(t, "", only("{train: {uri: [a, b], each: [1, 2], all: 1.5, map: late.map, own: '{subset}/{uri}.txt', turns: a.rttm}}"),
		map[string]string{"train/b.txt": "b's own\n", "a.rttm": "SPEAKER b 1 0.5\nSPEAKER a 1 0\nSPEAKER b 1 2\n"})
	require.NoError(t, err)
	_, err = files[0].Get(t.Context(), "map")
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.WriteFile("db/late.map", []byte("a x\nb two words\n"), 0o644))
	require.NoError(t, files[0].Prepare(t.Context(), "map"))
	require.NoError(t, os.Remove("db/late.map"))
	for name, want := range map[string]string{"each": "2", "all": "1.5", "map": "two words", "own": "b's own", "turns": "SPEAKER b 1 0.5\nSPEAKER b 1 2"} {
		value, err := files[1].Get(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, want, value)
	}
}

func TestTemplatesFindExactlyOneFile(t *testing.T) {
	files, err := walk(t, "", "Databases: {D: ['{database}/{uri}.png', 'deep/**/{uri}.*']}\n"+only("{train: {uri: [a, 'é[1]', twice, gone]}}"),
		map[string]string{"D/a.png": "", "deep/x/y/e\u0301[1].jpg": "", "deep/aa.png": "", "D/twice.png": "", "deep/twice.jpg": ""})
	require.NoError(t, err)
	for i, want := range []string{"db/D/a.png <nil>", "db/deep/x/y/e\u0301[1].jpg <nil>", " there are several files for twice", " there is no file for gone"} {
		path, _, err := files[i].Find(t.Context())
		assert.True(t, strings.HasPrefix(fmt.Sprint(path, " ", err), want), "%s %v", path, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"D.T.Q", only("{}"), `there is no protocol "D.T.Q", only D.T.P`},
		{"", "Protocols: {D: {T: {P: {}, Q: {}}}}", "several protocols (D.T.P, D.T.Q)"},
		{"X.T.P", "Protocols: {D: {T: {P: {test: {uri: [a]}}}}, X: {T: {P: {train: {D.T.P: train}}}}}", `there is no subset "train", only test`},
		{"", "Protocols: {X: {T: {P: {train: {X.T.P: train}}}}}", "includes itself"},
		{"", only("{train: {uri: [a]}, validation: {uri: [b]}}"), `has "validation", and a subset is named train, development or test`},
		{"", only("{train: {uri: [a, b], label: [1]}}"), "label has 1 values, and there are 2 ids"},
		{"", only("{train: {uri: [a], label: }}"), "label has no value"},
		{"", only("{train: {uri: empty.lst}}"), "empty.lst: it lists no ids"},
		{"", only("{train: {uri: a.lst, label: labels.txt}}"), "a file for many ids ends in .map"},
		{"", only("{train: {uri: a.lst, label: torn.map}}"), `line 2 gives a the value "y", and an earlier line "x"`},
		{"", only("{train: {uri: a.lst, name: x}}"), `there is no field "label", only name, uri`},
		{"", "Protocols: {D: [a]}", "line 1: this is not the kind of value"},
	} {
		files, err := walk(t, c.name, c.text, map[string]string{"a.lst": "a", "empty.lst": "\n", "labels.txt": "a x", "torn.map": "a x\na y\n"})
		if err == nil {
			_, err = files[0].Get(t.Context(), "label")
		}
		assert.ErrorContains(t, err, c.want)
	}
}
