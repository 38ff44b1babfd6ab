package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var updateReference = flag.Bool("update", false, "write docs/flags.md")

const referenceHead = `# Commands and flags

This page says what ~tfshard COMMAND --help~ says, and is made from the same declarations by
~go test ./cli -run TestFlagReference -update~. Flags that several commands take stand once, under
[Shared flags](#shared-flags). Every command also takes ~--json~, which prints one JSON object, on failure too.
The steps of ~--transform~ are in [transforms.md](transforms.md).
`

func TestFlagReference(t *testing.T) {
	const path = "../docs/flags.md"
	want := flagReference()
	if *updateReference {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o666))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, strings.ReplaceAll(string(page), "\r\n", "\n"), "run: go test ./cli -run TestFlagReference -update")
}

func flagReference() string {
	commands := Program{}.commands(newOutput(nil, nil, false))
	translateFor(commands)
	takers := map[string][]string{} // The commands that take each row's flag.
	for _, command := range commands {
		for _, flag := range describeFlags(command) {
			takers[flag.row()] = append(takers[flag.row()], command.Name)
		}
	}
	const tableHead = "\n| Flag | What it does |\n|---|---|\n"
	page, shared := strings.ReplaceAll(referenceHead, "~", "`"), map[string]string{}
	var sharers []string // The keys of shared, in order.
	for _, command := range commands {
		var own, topic string
		for _, flag := range describeFlags(command) {
			row, names := flag.row(), strings.Join(takers[flag.row()], ", ")
			if names == command.Name {
				if flag.topic != topic {
					topic = flag.topic
					own += "| **" + topic + "** | |\n"
				}
				own += row
			} else if takers[row][0] == command.Name {
				if shared[names] += row; !slices.Contains(sharers, names) {
					sharers = append(sharers, names)
				}
			}
		}
		page += fmt.Sprintf("\n## %s\n\n`tfshard %[1]s %s`: %s.\n", command.Name, command.ArgsUsage, command.Usage)
		if own != "" {
			page += tableHead + own
		}
	}
	page += "\n## Shared flags\n" + tableHead
	for _, names := range sharers {
		page += "| **" + names + "** | |\n" + shared[names]
	}
	return page
}

func (f flagHelp) row() string {
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	return fmt.Sprintf("| `%s` | %s |\n", escape(f.form), escape(f.usage))
}

func TestEveryCommandsHelpHasAnExampleAndEachFlag(t *testing.T) {
	commands := Program{}.commands(newOutput(nil, nil, false))
	translateFor(commands)
	for _, command := range commands {
		var page strings.Builder
		require.Zero(t, Program{}.Run(t.Context(), []string{command.Name, "--help"}, nil, &page, &page))
		assert.Contains(t, page.String(), "Examples:\n  tfshard "+command.Name)
		words := strings.Join(strings.Fields(page.String()), " ")
		for _, flag := range describeFlags(command) {
			assert.Contains(t, words, flag.form+" "+flag.usage)
		}
	}
}
