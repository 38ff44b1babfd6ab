package transform_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/transform"
)

var update = flag.Bool("update", false, "write the tables of steps and recipes into docs")

// The tables in the reference are made from the definitions.
func TestReference(t *testing.T) {
	tables := map[string]string{}
	for _, d := range transform.Definitions() {
		if d.Topic == "" { // Registered by another test.
			continue
		}
		usages, help := strings.Split(d.Usage, " or "), d.Help
		for _, usage := range usages {
			require.Len(t, parse(t, usage), 1)
			require.Regexp(t, "^"+d.Name()+"(=|$)", parse(t, usage).String())
		}
		if !parse(t, usages[0])[0].Deterministic() {
			help = "*Random.* " + help
		}
		tables[d.Topic] += fmt.Sprintf("`%s` | %s | `%s`\n", strings.Join(usages, "`, `"), help, strings.ReplaceAll(d.InGo, ", ", "`, `"))
	}
	checkTables(t, "Step | What it does | In Go\n---|---|---\n", tables)

	var recipes string
	for _, r := range transform.Recipes() {
		steps := strings.NewReplacer(",", ", ", "|", `\|`).Replace(parse(t, r.Name).String())
		recipes += fmt.Sprintf("`%s` | %s | `%s`\n", r.Name, r.Help, steps)
	}
	checkTables(t, "Recipe | What it is | Steps\n---|---|---\n", map[string]string{"Recipes": recipes})
}

// checkTables compares the table under each heading of the page with its rows, or updates it.
func checkTables(t *testing.T, head string, tables map[string]string) {
	const path = "../docs/transforms.md"
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	page := strings.ReplaceAll(string(file), "\r\n", "\n")
	want := page
	for topic, rows := range tables {
		section := regexp.MustCompile("## " + topic + `\n\n(.*\|.*\n)+`)
		require.Regexp(t, section, page)
		want = section.ReplaceAllLiteralString(want, "## "+topic+"\n\n"+head+rows)
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
		return
	}
	assert.Equal(t, want, page, "run go test ./transform -run TestReference -update")
}

func TestRegisterRefusals(t *testing.T) {
	flip := func(*transform.Arguments) transform.Step { return transform.Flip() }
	assert.ErrorContains(t, transform.Register(transform.Definition{Usage: "flip=1", New: flip}), "a step named flip already")
	for _, d := range []transform.Definition{{New: flip}, {Usage: "My_Step", New: flip}, {Usage: "no-constructor"}} {
		assert.ErrorContains(t, transform.Register(d), "needs a New function, and a name", d.Usage)
	}
}

func TestVisible(t *testing.T) {
	assert.Equal(t, "gray,resize=8,rgb", parse(t, "gray,unit,resize=8,rgb,normalize=imagenet,chw,unsqueeze=1,squeeze").Visible().String())
}
