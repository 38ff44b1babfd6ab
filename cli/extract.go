package cli

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/extract"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/shard"
)

func extractCommand(out *output) *cli.Command {
	var from shard.Options
	var options extract.Options
	return &cli.Command{
		Name:      "extract",
		Usage:     "turn shards back into image files, with their labels and annotations",
		ArgsUsage: "PATH OUT",
		Description: `Writes each image under its key, with labels.csv and the recipe pack.yml. OUT must be new or empty.
Objects and captions go into COCO files in annotations/, and a mask beside its image.

tfshard extract data photos
tfshard pack photos/pack.yml data-again
tfshard extract data tables --format parquet`,
		Flags: slices.Concat(shardFlags(&from), []cli.Flag{
			parsed("format", "write `webdataset|parquet` in place of a file for each image", func(name string) error { options.Format = name; return nil }),
			limitFlag(&options.Limit),
			onErrorFlag(&options.SkipBad),
			number("workers", "write `N` files at once (default: 16)", 1, &options.Workers),
		}, schemaFlags(&options.Schema)),
		Action: onInput(&from, func(ctx context.Context, in *inspect.Input, folder []string) error {
			options.Progress = out.progress("extracting", false)
			report, err := extract.Run(ctx, in, folder[0], options)
			if err != nil {
				return err
			}
			out.reportSome(report.Skipped)
			out.say("Extracted %s to %s; pack them again from %s", human.Count(report.Records, "sample"), folder[0], report.Recipe)
			if report.Renamed > 0 {
				out.say("  not named by their keys: %s (labels.csv has both)", human.Number(report.Renamed))
			}
			if len(report.LeftOut) > 0 {
				out.say("  features left out: %s", human.List(report.LeftOut))
			}
			return out.setFields(report)
		}),
	}
}
