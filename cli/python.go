package cli

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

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
		args = joinLists(commands[i].Flags, args)
	}
	return p.Run(ctx, append([]string{name, "--json"}, args...), strings.NewReader(""), p.python, p.python.Notes())
}

// joinLists joins the items of a Python list, which come as one flag each, with commas. A flag that is meant to be repeated stays so.
func joinLists(flags []cli.Flag, args []string) (joined []string) {
	for i, arg := range args {
		if arg == "--" {
			return append(joined, args[i:]...)
		}
		name, value, _ := strings.Cut(arg, "=")
		repeats := slices.ContainsFunc(flags, func(flag cli.Flag) bool {
			_, isList := flag.(*cli.StringSliceFlag)
			return isList && "--"+flag.Names()[0] == name
		})
		if i > 0 && !repeats && strings.HasPrefix(args[i-1], name+"=") {
			joined[len(joined)-1] += "," + value
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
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
