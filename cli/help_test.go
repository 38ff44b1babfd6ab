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

const referenceHead = "# Flags\n\nThis page is generated from the declarations behind `tfshard COMMAND --help`. Flags that several commands take\n" +
	"stand once, under [Shared flags](#shared-flags). Every command also takes `--json`, which prints one JSON object, on failure too.\n"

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

// flagReference has a table of each command's own flags, one of each topic that some commands share, and one of the other shared flags.
func flagReference() string {
	const tableHead = "\nFlag | What it does\n---|---\n"
	commands := Program{}.commands(newOutput(nil, nil, false))
	translateFor(commands)
	var all []string
	var flags []flagHelp            // Each flag once.
	takers := map[string][]string{} // The commands that take each row's flag.
	for _, command := range commands {
		all = append(all, command.Name)
		for _, flag := range describeFlags(command) {
			if takers[flag.row()] = append(takers[flag.row()], command.Name); len(takers[flag.row()]) == 1 {
				flags = append(flags, flag)
			}
		}
	}
	// take removes the flags that pass a test, and returns them.
	take := func(test func(flagHelp) bool) []flagHelp {
		taken := slices.DeleteFunc(slices.Clone(flags), func(f flagHelp) bool { return !test(f) })
		flags = slices.DeleteFunc(flags, test)
		return taken
	}

	page := referenceHead
	for _, command := range commands {
		page += fmt.Sprintf("\n## %s\n\n`tfshard %[1]s %s`: %s.\n", command.Name, command.ArgsUsage, command.Usage)
		own := take(func(f flagHelp) bool { return slices.Equal(takers[f.row()], []string{command.Name}) })
		for i, flag := range own {
			if i == 0 {
				page += tableHead
			}
			if flag.topic != "" && (i == 0 || flag.topic != own[i-1].topic) {
				page += "**" + flag.topic + "** |\n"
			}
			page += flag.row() + "\n"
		}
	}
	var topics string
	page += "\n## Shared flags\n\nFlag | What it does | Commands\n---|---|---\n"
	for len(flags) > 0 {
		first, names := flags[0], takers[flags[0].row()]
		alike := take(func(f flagHelp) bool { return f.topic == first.topic && slices.Equal(takers[f.row()], names) })
		ownTable := first.topic != "" && len(alike) > 2
		if ownTable {
			topics += fmt.Sprintf("\n### %s\n\nFor %s.\n%s", first.topic, among(names, all), tableHead)
		}
		for _, flag := range alike {
			if ownTable {
				topics += flag.row() + "\n"
			} else {
				page += flag.row() + " | " + among(names, all) + "\n"
			}
		}
	}
	return page + topics
}

// among names some of the commands, or the others if that is much shorter.
func among(some, all []string) string {
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
	switch {
	case len(others) == 0:
		return "all"
	case 2*len(others) < len(some):
		return "all but " + strings.Join(others, ", ")
	}
	return strings.Join(some, ", ")
}

func (f flagHelp) row() string {
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	return fmt.Sprintf("`%s` | %s", escape(f.form), escape(f.usage))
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
