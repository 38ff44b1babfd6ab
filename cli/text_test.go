package cli_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/cli"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

func TestLabelsAndKeysStayText(t *testing.T) {
	const odd = "=1+\x1b[2J\u009b31m\a\r\x7f\u202e\"</script>]]>&/../../up"
	sample := fixture.Features{"image": fixture.PNG(2, 2, 0), "label": 0, "key": odd + "\xff", odd: odd}.Example()
	t.Chdir(t.TempDir())
	require.NoError(t, fixture.Publish(t.Context(), "data", publishing.Options{}, shard.Manifest{Description: schema.Description{Classes: []string{odd}}}, record.None, [][]byte{sample, sample}))
	isText := func(text, where string) {
		acts := func(char rune) bool {
			return char != '\n' && unicode.In(char, unicode.Cc, unicode.Bidi_Control)
		}
		assert.True(t, utf8.ValidString(text) && !strings.ContainsFunc(text, acts), "%s: %q", where, text)
	}
	for _, line := range []string{
		"verify data --deep --junit report.xml", "verify data --deep --json", "info data", "info data --json",
		"cat data", "cat data --full", "get data 0", "read data --list",
	} {
		var stdout, stderr bytes.Buffer
		cli.Program{}.Run(t.Context(), strings.Fields(line), nil, &stdout, &stderr)
		both := stdout.String() + stderr.String()
		isText(both, line)
		assert.Contains(t, both, "[2J", line)
		for row := range strings.Lines(stdout.String()) {
			assert.True(t, row[0] != '{' || json.Valid([]byte(row)), row)
		}
	}
	report, err := os.ReadFile("report.xml")
	require.NoError(t, err)
	var failure struct {
		Text string `xml:"testsuite>testcase>failure"`
	}
	require.NoError(t, xml.Unmarshal(report, &failure))
	isText(failure.Text, "report.xml")
	assert.Contains(t, failure.Text, "</script>]]>&")

	run(t, "preview", "data", "page.html")
	page, err := os.ReadFile("page.html")
	require.NoError(t, err)
	assert.Contains(t, string(page), "&lt;/script&gt;]]")
	assert.NotContains(t, string(page), "</script>]]")

	run(t, "extract", "data", filepath.Join("a", "b", "out"))
	extracted := fixture.Read(t, "a")
	for name := range extracted {
		isText(name, "a file's name")
		assert.True(t, strings.HasPrefix(name, "b/out/"), name)
	}
	table := string(extracted["b/out/labels.csv"])
	assert.Contains(t, table, "=1+")
	assert.NotRegexp(t, `(?m)(^|,)"?=1`, table)
}
