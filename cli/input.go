package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// stdinPath stands for standard input on the command line, and stdinName in messages.
const stdinPath, stdinName = "-", "standard input"

func standardInput(command *cli.Command) (io.Reader, error) {
	stdin := command.Root().Reader
	if file, ok := stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return nil, problem.Optionf("- reads standard input, and nothing is piped in")
	}
	return stdin, nil
}

// onInput makes the action of a command whose first argument is shards or standard input.
func onInput(options *shard.Options, action func(ctx context.Context, in *inspect.Input, rest []string) error) cli.ActionFunc {
	return func(ctx context.Context, command *cli.Command) error {
		given, err := arguments(command)
		if err != nil {
			return err
		}
		in, err := openInput(ctx, command, given[0], *options)
		if err != nil {
			return err
		}
		return action(ctx, in, given[1:])
	}
}

func openInput(ctx context.Context, command *cli.Command, path string, options shard.Options) (*inspect.Input, error) {
	if path != stdinPath {
		return inspect.Open(ctx, path, options)
	} else if options.Split != "" {
		return nil, problem.Optionf("%s has no splits to choose from", stdinName)
	}
	stdin, err := standardInput(command)
	if err != nil {
		return nil, err
	}
	return inspect.Stream(stdinName, stdin, record.ReaderOptions{MaxSize: options.MaxRecordSize}), nil
}

// shardsOrSource takes path for a source if it is named like one, or holds no shards.
func shardsOrSource[T any](path string, files source.Options, ofShards, ofSource func() (T, error)) (T, error) {
	if namesSource(path) || files.SHA256 != "" {
		return ofSource()
	}
	result, shardErr := ofShards()
	if !errors.Is(shardErr, setfile.ErrNoShards) {
		return result, shardErr
	}
	result, err := ofSource()
	if errors.Is(err, source.ErrNoImages) {
		err = shardErr
	}
	return result, err
}

func sourceFlagsOnShards(path string) error {
	return problem.Optionf("%s holds shards, which have their labels: the source flags are for image files", address.Public(path))
}
