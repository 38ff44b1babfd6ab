// Package cli is the tfshard command: flags in, text or JSON out. All that it
// does can be done through the library.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/problem"
)

// The exit codes.
const (
	exitOK          = 0
	exitBadData     = 1
	exitWrongCall   = 2
	exitInterrupted = 130
)

// Main runs the command that the process was started with, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs the command with the given arguments, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// The flag is looked for here, so that a call that fails to parse still answers in JSON.
	out := newOutput(stdout, stderr, slices.Contains(args, "--json"))
	root := &cli.Command{
		Name:           "tfshard",
		Usage:          "pack, verify and read TFRecord shards of labelled images",
		Commands:       []*cli.Command{packCommand(out), verifyCommand(out), repairCommand(out), readCommand(out), reshardCommand(out)},
		Action:         unknownCommand,
		Reader:         stdin,
		Writer:         stdout,
		ErrWriter:      stderr,
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
		OnUsageError:   usageError,
	}
	for _, command := range root.Commands {
		command.OnUsageError, command.HideHelpCommand, command.DisableSliceFlagSeparator = usageError, true, true
		command.Flags = append(command.Flags, toggle("json", "print one JSON object, on failure too", &out.json))
	}
	err := root.Run(ctx, append([]string{root.Name}, args...))
	if err != nil && ctx.Err() != nil {
		err = errInterrupted
	}
	return exitCode(out.finish(err))
}

var errInterrupted = errors.New("interrupted")

func exitCode(err error) int {
	_, wrongOption := errors.AsType[*problem.OptionError](err)
	_, wrongTopic := errors.AsType[cli.ExitCoder](err)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case wrongOption || wrongTopic:
		return exitWrongCall
	default:
		return exitBadData
	}
}

func usageError(_ context.Context, command *cli.Command, err error, _ bool) error {
	message := err.Error()
	if name, unknown := strings.CutPrefix(message, "flag provided but not defined: -"); unknown {
		message = "there is no flag --" + name
		if near := cli.SuggestFlag(command.Flags, name, false); near != "" {
			message += "; did you mean " + near + "?"
		}
	}
	return problem.Optionf("%s (see %s --help)", strings.Replace(message, " for flag -", " for --", 1), command.FullName())
}

func unknownCommand(_ context.Context, root *cli.Command) error {
	if !root.Args().Present() {
		root.Writer = root.ErrWriter
		return errors.Join(cli.ShowRootCommandHelp(root), problem.Optionf("name a command"))
	}
	name := root.Args().First()
	return problem.Optionf("there is no command %q; did you mean %q?", name, cli.SuggestCommand(root.Commands, name))
}

// arguments returns what a command was given in place of its ArgsUsage, where a word with "..." may repeat.
func arguments(command *cli.Command) ([]string, error) {
	given, wanted := command.Args().Slice(), strings.Fields(command.ArgsUsage)
	repeats := strings.Contains(command.ArgsUsage, "...")
	if len(given) < len(wanted) || slices.Contains(given, "") {
		return nil, problem.Optionf("usage: %s [flags] %s", command.FullName(), command.ArgsUsage)
	} else if len(given) > len(wanted) && !repeats {
		return nil, problem.Optionf("usage: %s [flags] %s (put a glob in quotes)", command.FullName(), command.ArgsUsage)
	}
	return given, nil
}
