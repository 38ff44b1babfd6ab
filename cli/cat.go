package cli

import (
	"bytes"
	"context"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/dump"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
)

func catCommand(out *output) *cli.Command {
	var from shard.Options
	var options dump.Options
	return &cli.Command{
		Name:      "cat",
		Usage:     "print records as JSON Lines",
		ArgsUsage: "PATH",
		Description: `Images are summarised unless --full is given. PATH is a folder, a file, a glob, name@N, or - for standard input.

tfshard cat data --limit 3
tfshard cat data --features key,label | jq -r '.features.label[0]'
tfshard cat data --full | jq -c 'select(.class != "dog")' | tfshard pack - no-dogs`,
		Flags: append(dumpFlags(&from, &options), limitFlag(&options.Limit)),
		Action: onInput(&from, func(ctx context.Context, in *inspect.Input, _ []string) error {
			return printRecords(out, options, func(w io.Writer) (int64, error) { return dump.Write(ctx, w, in, options) })
		}),
	}
}

func getCommand(out *output) *cli.Command {
	var from shard.Options
	var options dump.Options
	return &cli.Command{
		Name:      "get",
		Usage:     "print the records with the given numbers or keys",
		ArgsUsage: "PATH [NUMBER|KEY...]",
		Description: `A number counts from 0 within a split. A record is also known as SHARD-NAME:RECORD-NUMBER.

tfshard get data --split test 0 4113
tfshard get data train/cat/17.jpg --features image --raw > 17.jpg`,
		Flags: dumpFlags(&from, &options),
		Action: onInput(&from, func(ctx context.Context, in *inspect.Input, selectors []string) error {
			return printRecords(out, options, func(w io.Writer) (int64, error) { return dump.Get(ctx, w, in, selectors, options) })
		}),
	}
}

func dumpFlags(from *shard.Options, options *dump.Options) []cli.Flag {
	return append(shardFlags(from),
		eachOf("features", "print only the features `NAME,...`", func(name string) error {
			options.Features = append(options.Features, name)
			return nil
		}),
		&cli.StringSliceFlag{Name: "key", Usage: "take the records with this `KEY`, even if it is a number", Validator: func(keys []string) error {
			options.Keys = keys
			return nil
		}},
		keyFeatureFlag(&options.KeyFeature),
		toggle("full", "leave nothing out, and name each type: the form that pack reads", &options.Full),
		toggle("raw", "print bytes in place of JSON: the payloads, or the one feature in --features", &options.Raw),
		workersFlag(&options.Workers),
	)
}

// printRecords prints lines or, under --json, starts the one object with them as its "items".
func printRecords(out *output, options dump.Options, write func(io.Writer) (int64, error)) (err error) {
	to := out.stdout
	if out.json {
		if options.Raw {
			return problem.Optionf("give --raw or --json, not both")
		}
		items := &itemWriter{to: to, ahead: `{"items":[`}
		to, out.stdout = items, objectRest{items}
	}
	out.fields["records"], err = write(to)
	return err
}

// itemWriter takes whole JSON lines, and passes them on as the start of a list, so that none is held.
type itemWriter struct {
	to      io.Writer
	ahead   string
	started bool
}

func (w *itemWriter) Write(lines []byte) (int, error) {
	items := bytes.ReplaceAll(lines[:len(lines)-1], []byte("\n"), []byte(","))
	_, err := w.to.Write(append([]byte(w.ahead), items...))
	w.ahead, w.started = ",", true
	return len(lines), err
}

// objectRest takes a JSON object in one piece, and adds its members to the object that the items began.
type objectRest struct{ items *itemWriter }

func (r objectRest) Write(object []byte) (int, error) {
	joint := "],"
	if !r.items.started {
		joint = r.items.ahead + joint
	}
	_, err := r.items.to.Write(append([]byte(joint), object[1:]...))
	return len(object), err
}
