package cli

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/shard"
)

func infoCommand(out *output) *cli.Command {
	var from shard.Options
	var options inspect.Options
	return &cli.Command{
		Name:      "info",
		Usage:     "describe anyone's shards: counts, features, images and labels",
		ArgsUsage: "PATH",
		Description: `Counts are exact. The rest comes from a sample if the data is large, and then says so.
PATH is a folder, a file, a glob, name@N, or - for standard input.

tfshard info data
tfshard info 'shards/train-*' --all --json`,
		Flags: slices.Concat(shardFlags(&from), []cli.Flag{
			toggle("all", "examine every record, however many there are", &options.All),
			workersFlag(&options.Workers),
		}, schemaFlags(&options.Schema)),
		Action: onInput(&from, func(ctx context.Context, in *inspect.Input, _ []string) error {
			options.Progress = out.progress("reading", true)
			summary, err := inspect.Describe(ctx, in, options)
			if err != nil {
				return err
			}
			if err := out.setFields(summary); err != nil {
				return err
			}
			describeSummary(out, in.Path, summary)
			if out.reportSome(summary.Problems); len(summary.Problems) > 0 {
				return verdict("the figures leave out what could not be read")
			}
			return nil
		}),
	}
}

func describeSummary(out *output, path string, s *inspect.Summary) {
	out.say("%s: %s", address.Public(path), s.Totals())
	var rows [][]string
	for _, split := range s.Splits {
		rows = append(rows, []string{split.Name, human.Count(split.Records, "record"), human.Count(split.Shards, "shard"), human.Size(split.Bytes), split.Compressions()})
	}
	sayTable(out, rows)
	out.say("")
	for _, fact := range s.Facts() {
		out.say("%s", fact)
	}
	if len(s.Features) > 0 {
		out.say("")
		sayTable(out, s.FeatureTable())
	}
	const bars, barWidth, labelWidth = 20, 30, 36
	for _, chart := range s.LabelCharts(bars) {
		rows = nil
		for _, bar := range chart.Bars {
			rows = append(rows, []string{shorten(bar.Label, labelWidth), strings.Repeat("#", int(math.Ceil(bar.Share*barWidth))), human.Number(bar.Count)})
		}
		out.say("")
		out.say("%s", chart.Title)
		sayTable(out, rows)
	}
}
