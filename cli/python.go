package cli

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/cli/internal/handover"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
)

// forPython is the first argument when the Python package starts the command. Its number changes with the messages between the two.
const forPython = "for-python-1"

// runForPython runs a command whose flags are all written --name=value, and are followed by -- and its arguments.
func (p Program) runForPython(ctx context.Context, name string, args []string) int {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var err error
	if p.python, err = handover.Connect(os.Stdin, cancel); err != nil {
		fmt.Fprintln(os.Stderr, "tfshard:", err)
		return exitWrongCall
	}
	commands := p.commands(newOutput(nil, nil, true))
	translateFor(commands)
	if i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.Name == name }); i >= 0 {
		args, err = fromKeywords(commands[i].Flags, args)
	}
	if err != nil {
		return exitCode(newOutput(p.python, p.python.Notes(), true).finish(err))
	}
	return p.Run(ctx, append([]string{name, "--json"}, args...), strings.NewReader(""), p.python, p.python.Notes())
}

// fromKeywords turns Python's keywords, which come as one flag for each item of a list, into flags as they are typed.
func fromKeywords(flags []cli.Flag, args []string) (typed []string, err error) {
	for len(args) > 0 && args[0] != "--" {
		name, _, _ := strings.Cut(args[0], "=")
		var items []string
		for ; len(args) > 0 && strings.HasPrefix(args[0], name+"="); args = args[1:] {
			items = append(items, args[0][len(name)+1:])
		}
		i := slices.IndexFunc(flags, func(flag cli.Flag) bool { return "--"+flag.Names()[0] == name })
		if len(items) == 0 {
			return nil, problem.Optionf("%s has no value", name)
		} else if i >= 0 {
			if items, err = flagValues(flags[i], items); err != nil {
				return nil, err
			}
		}
		for _, item := range items {
			typed = append(typed, name+"="+item)
		}
	}
	return append(typed, args...), nil
}

// flagValues joins the items of a list with commas, unless the flag is meant to be repeated or takes characters.
func flagValues(flag cli.Flag, items []string) ([]string, error) {
	single, ok := flag.(*cli.StringFlag)
	switch {
	case !ok:
		return items, nil
	case len(items) == 1 && (items[0] == "True" || items[0] == "False"): // It would otherwise name a folder, say.
		return nil, problem.Optionf("--%s takes a value or None, and not %s: %s", single.Name, items[0], strings.ReplaceAll(single.Usage, "`", ""))
	case len(items) == 1 || single.Name != "charset":
		return []string{strings.Join(items, ",")}, nil
	case slices.ContainsFunc(items, func(item string) bool { return utf8.RuneCountInString(item) != 1 }):
		return nil, problem.Optionf("each item of a charset must be one character: give others in a file, as file:PATH")
	}
	return []string{"chars:" + strings.Join(items, "")}, nil
}

// servePython takes the place of read's own loop.
func (r *reader) servePython(ctx context.Context, command *cli.Command, open func() (*decode.Loader, error)) error {
	for _, name := range []string{"epochs", "steps", "list", "npz", "state", "save-state"} {
		if command.IsSet(name) {
			return problem.Optionf("--%s is for the command's own loop: in Python each pass is an epoch, and state_dict gives the state", name)
		}
	}
	return r.out.python.Serve(ctx, &r.options, open, r.out.withFlags)
}

// packFromPython packs the samples of a tfshard.Writer.
func packFromPython(ctx context.Context, out *output, from source.Options, folder string, options encode.Options) error {
	if !reflect.ValueOf(from).IsZero() {
		return problem.Optionf("a writer has no source, so the source flags do not apply")
	}
	report, err := out.python.Pack(ctx, folder, options, out.withFlags)
	out.report(report.Problems)
	describePacked(out, folder, report, false)
	return err
}
