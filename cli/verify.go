package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
)

func verifyCommand(out *output) *cli.Command {
	var options check.Options
	return &cli.Command{
		Name:      "verify",
		Usage:     "prove that shards are intact",
		ArgsUsage: "PATH...",
		Description: `Checks both checksums of every record, and all that the manifest says. PATH is a folder, a file, a glob or name@N.

tfshard verify data
tfshard verify --deep 'shards/train-*'`,
		Flags: append(shardFlags(&options.Shards),
			toggle("deep", "also parse each Example, and check its image and label", &options.Deep),
			maxPixelsFlag(&options.MaxPixels),
			workersFlag(&options.Workers),
		),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err != nil {
				return err
			}
			options.Progress = out.progress("verifying", true)
			report, err := check.Verify(ctx, paths, options)
			out.fields["records"], out.fields["shards"], out.fields["bytes"], out.fields["ignored"] = report.Records, report.Shards, report.Bytes, report.Ignored
			for _, path := range report.Ignored {
				out.note("ignored, since it is not named like a shard: %s", path)
			}
			summary := fmt.Sprintf("%s in %s, %s", human.Count(report.Records, "record"), human.Count(report.Shards, "shard"), human.Size(report.Bytes))
			if _, damaged := errors.AsType[problem.List](err); damaged {
				out.report(report.Problems)
				return verdict(fmt.Sprintf("%s; read %s", human.Count(len(report.Problems), "problem"), summary))
			} else if err == nil {
				out.say("OK: %s", summary)
			}
			return err
		},
	}
}
