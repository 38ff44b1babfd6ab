package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/text/human"
)

func indexCommand(out *output) *cli.Command {
	var options inspect.IndexOptions
	return &cli.Command{
		Name:      "index",
		Usage:     "write index files for DALI and PyTorch, and adopt other writers' shards",
		ArgsUsage: "PATH",
		Description: `Verifies each shard and writes index/NAME.idx beside it. A whole folder also gets a manifest, so that verify finds any later change, and its JPEG images get entry points, which speed up random crops. The shards themselves are never changed.

tfshard index shards
tfshard index '/read-only/train-*' --out indexes`,
		Flags: append(shardFlags(&options.From),
			text("out", "write the index files to `DIR`, and nothing beside the shards", &options.Folder),
			toggle("overwrite", "adopt the folder again, as it now is", &options.Overwrite),
			workersFlag(&options.Workers),
		),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err != nil {
				return err
			}
			options.Progress = out.progress("indexing", true)
			report, err := inspect.Index(ctx, paths[0], options)
			if err != nil {
				return err
			}
			out.say("Verified %s in %s, and wrote %s", human.Count(report.Records, "record"), human.Count(report.Shards, "shard"), human.Count(len(report.Written), "index file"))
			if len(report.Written) > 0 {
				out.say("  %s", human.List(report.Written))
			}
			if report.Adopted {
				out.say("  %s now has a manifest", paths[0])
			}
			if report.Compressed > 0 {
				out.note("warning: DALI reads no compressed shard, and there are %s: see tfshard reshard --compression none", human.Number(report.Compressed))
			}
			return out.setFields(report)
		},
	}
}
