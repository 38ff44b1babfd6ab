// Package cli is the tfshard command: flags in, text or JSON out. All that it
// does can be done through the library.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/cli/internal/handover"
	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/text/wording"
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
func Main() int { return Program{}.Main(os.Args[1:]) }

// Program is the command. Its zero value is tfshard. With a Cluster it has only pack and verify, and runs them there.
type Program struct {
	Name, Usage, Description string
	Cluster                  cluster.Cluster

	python *handover.Peer // The process that started the command, if that was the Python package.
}

var tfshard = Program{
	Name:  "tfshard",
	Usage: "pack, verify and read TFRecord shards of labelled images",
	Description: `tfshard pack photos data                       pack a folder that has a folder for each class
tfshard verify data                            check every checksum
tfshard read data --transform torchvision      run the loader as training would
tfshard COMMAND --help                         show a command's flags and examples`,
}

func (p Program) commands(out *output) []*cli.Command {
	commands := []*cli.Command{packCommand(out, p.Cluster), verifyCommand(out, p.Cluster)}
	if p.Cluster != nil {
		return commands
	}
	return append(commands, auditCommand(out), diffCommand(out), readCommand(out), infoCommand(out), catCommand(out), getCommand(out),
		extractCommand(out), previewCommand(out), indexCommand(out), reshardCommand(out), repairCommand(out), stepsCommand(out))
}

// Main is Run with the process's streams and signals.
func (p Program) Main(args []string) int {
	// This ballast is never touched. Without it, a small heap would be collected hundreds of times a second.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)   // A second signal ends the process at once.
	signal.Ignore(syscall.SIGPIPE) // A closed pipe becomes an error, on which Run ends quietly.
	if len(args) > 1 && args[0] == forPython {
		return p.runForPython(ctx, args[1], args[2:])
	}
	return p.Run(ctx, args, os.Stdin, interruptible(ctx, os.Stdout), interruptible(ctx, os.Stderr))
}

// Run runs the program with the given arguments, and returns its exit code.
func (p Program) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if p.Name == "" {
		p.Name, p.Usage, p.Description = tfshard.Name, tfshard.Usage, tfshard.Description
	}
	// The flag is looked for here, so that a call that fails to parse still answers in JSON.
	out := newOutput(pipeWriter{stdout}, stderr, slices.Contains(args, "--json"))
	out.python = p.python
	root := &cli.Command{
		Name:                            p.Name,
		Usage:                           p.Usage,
		Version:                         buildVersion(),
		Description:                     p.Description,
		Commands:                        p.commands(out),
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: describeCompletion,
		Action:                          unknownCommand,
		Reader:                          stdin,
		Writer:                          stdout,
		ErrWriter:                       stderr,
		ExitErrHandler:                  func(context.Context, *cli.Command, error) {},
		OnUsageError:                    usageError,
	}
	for _, command := range root.Commands {
		command.OnUsageError, command.HideHelpCommand, command.DisableSliceFlagSeparator = usageError, true, true
		command.Flags = append(command.Flags, toggle("json", "print one JSON object, on failure too", &out.json))
		setHelp(command)
	}
	out.flags = translateFor(root.Commands)
	err := checkValues(root, args)
	if err == nil {
		err = root.Run(ctx, append([]string{root.Name}, args...))
	}
	if err != nil && ctx.Err() != nil {
		err = problem.IO.Wrap(errInterrupted)
	} else if _, wrongTopic := errors.AsType[cli.ExitCoder](err); wrongTopic {
		err = problem.Usage.Wrap(err)
	}
	return exitCode(out.finish(err))
}

var errInterrupted, errPipeClosed = errors.New("interrupted"), errors.New("the output was closed")

// pipeWriter gives a closed stdout, as under head, its own error: a broken connection to a store is EPIPE too.
type pipeWriter struct{ io.Writer }

func (w pipeWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		err = errPipeClosed
	}
	return n, err
}

// version is set for a release, with -ldflags "-X github.com/tfshard/tfshard/cli.version=v1.2.3".
var version string

func buildVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, build.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}

func describeCompletion(command *cli.Command) {
	command.Hidden, command.Usage = false, "print a completion script for bash, zsh, fish or pwsh"
	command.Description = `source <(tfshard completion bash)
source <(tfshard completion zsh)
tfshard completion fish > ~/.config/fish/completions/tfshard.fish`
}

func exitCode(err error) int {
	switch {
	case err == nil || errors.Is(err, errPipeClosed):
		return exitOK
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case problem.KindOf(err) == problem.Usage:
		return exitWrongCall
	default:
		return exitBadData
	}
}

// checkValues refuses a flag that has another in place of its value, which the parser would accept.
func checkValues(root *cli.Command, args []string) error {
	if len(args) == 0 || root.Command(args[0]) == nil {
		return nil
	}
	takesValue := map[string]bool{}
	for _, flag := range root.Command(args[0]).Flags {
		_, isToggle := flag.(*cli.BoolFlag)
		takesValue["--"+flag.Names()[0]] = !isToggle
	}
	for i := 1; i+1 < len(args) && args[i] != "--"; i++ {
		next, _, _ := strings.Cut(args[i+1], "=")
		if _, isFlag := takesValue[next]; isFlag && takesValue[args[i]] {
			return problem.Optionf("%s needs a value before %s (see %s %s --help)", args[i], next, root.Name, args[0])
		}
	}
	return nil
}

var invalidValue = regexp.MustCompile(`^(invalid value "(?:[^"\\]|\\.)*") for flag -`)

func usageError(_ context.Context, command *cli.Command, err error, _ bool) error {
	message := err.Error()
	if name, unknown := strings.CutPrefix(message, "flag provided but not defined: -"); unknown {
		message = "there is no flag --" + name
		if near := cli.SuggestFlag(command.Flags, name, false); near != "" {
			message += "; did you mean " + near + "?"
		}
	}
	message = invalidValue.ReplaceAllString(message, "$1 for --")
	return problem.Optionf("%w (see %s --help)", wording.Restore(message), command.FullName())
}

func unknownCommand(_ context.Context, root *cli.Command) error {
	if !root.Args().Present() {
		root.Writer = root.ErrWriter
		return errors.Join(cli.ShowRootCommandHelp(root), problem.Optionf("name a command"))
	}
	name := root.Args().First()
	if near := cli.SuggestCommand(root.Commands, name); len(near) > 1 {
		return problem.Optionf("there is no command %q; did you mean %q?", name, near)
	}
	return problem.Optionf("there is no command %q (see %s --help)", name, root.Name)
}

// arguments checks a command's arguments against its ArgsUsage, where a word
// with "..." may repeat and one in brackets is optional, and returns them.
func arguments(command *cli.Command) ([]string, error) {
	given, wanted := command.Args().Slice(), strings.Fields(command.ArgsUsage)
	repeats := strings.Contains(command.ArgsUsage, "...")
	if len(given) < len(wanted)-strings.Count(command.ArgsUsage, "[") || slices.Contains(given, "") {
		return nil, problem.Optionf("usage: %s [flags] %s", command.FullName(), command.ArgsUsage)
	} else if len(given) > len(wanted) && !repeats {
		return nil, problem.Optionf("usage: %s [flags] %s (put a glob in quotes)", command.FullName(), command.ArgsUsage)
	}
	return given, nil
}
