package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

func packCommand(out *output) *cli.Command {
	var from source.Options
	var options encode.Options
	return &cli.Command{
		Name:      "pack",
		Usage:     "pack a folder of labelled images into shards",
		ArgsUsage: "SRC OUT",
		Description: `Checks every image and label, shuffles each split, and publishes the shards with an index and a manifest.

tfshard pack photos data                              classes from folders
tfshard pack captchas data --label-regex '^[^_]+'     text labels from file names`,
		Flags: slices.Concat(sourceFlags(&from), []cli.Flag{
			parsed("charset", charsetUsage, func(value string) (err error) {
				options.Charset, err = label.ParseCharset(value, label.Options{})
				return err
			}),
			number("shards", "write `N` shards a split", 1, &options.Shards),
			byteSize("shard-size", "keep each shard within `SIZE` (default: 256MB)", &options.ShardSize),
			parsed("compression", "compress with `none|gzip|zlib|snappy` (default: none)", func(value string) error {
				return options.Compression.UnmarshalText([]byte(value))
			}),
			seedFlag(&options.Seed),
			onErrorFlag(&options.SkipBad),
			toggle("overwrite", "replace the data set in OUT", &options.Overwrite),
		}, transformFlags("store each image after these `STEPS`, such as rgb,resize-short=256", &options.Transform, &options.Decoding), []cli.Flag{
			number("quality", "store transformed JPEGs at quality `N`, from 1 to 100 (default: 90)", 1, &options.Quality),
			maxRecordFlag(&options.MaxRecordSize),
			workersFlag(&options.Workers),
		}),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err != nil {
				return err
			}
			options.Progress = out.progress("packing", false)
			report, err := encode.Pack(ctx, source.Folder(paths[0], from), paths[1], options)
			out.fields["records"], out.fields["ignored"] = report.Records, report.Ignored
			out.report(report.Problems)
			if _, badSamples := errors.AsType[problem.List](err); badSamples {
				return nothingPacked(len(report.Problems), options.SkipBad)
			} else if err == nil {
				describePacked(out, paths[1], report)
			}
			return err
		},
	}
}

func nothingPacked(bad int, skipping bool) error {
	if skipping {
		return verdict("every sample is bad, so nothing was written")
	}
	return verdict(fmt.Sprintf("%s, so nothing was written: mend them, or pass --on-error skip", human.Count(bad, "bad file")))
}

func describePacked(out *output, folder string, report *encode.Report) {
	out.say("Packed %s into %s", human.Count(report.Records, "sample"), folder)
	describeManifest(out, report.Manifest)
	if report.Ignored > 0 {
		out.say("  passed over: %s (hidden, or not images)", human.Number(report.Ignored))
	}
	if len(report.Problems) > 0 {
		out.say("  skipped: %s", human.Count(len(report.Problems), "bad file"))
	}
}

func describeManifest(out *output, manifest *shard.Manifest) {
	splits, shards := map[string]int64{}, 0
	for _, split := range manifest.Splits {
		var size int64
		for _, entry := range split.Shards {
			size += entry.Bytes
		}
		splits[split.Name], shards = split.Records(), shards+len(split.Shards)
		out.say("  %s: %s in %s, %s", split.Name, human.Count(split.Records(), "record"), human.Count(len(split.Shards), "shard"), human.Size(size))
	}
	out.fields["splits"], out.fields["shards"] = splits, shards
	if len(manifest.Classes) > 0 {
		out.fields["classes"] = manifest.Classes
		out.say("  classes: %s", human.List(manifest.Classes))
	}
	if len(manifest.Charset) > 0 {
		out.fields["charset"] = manifest.Charset
		out.say("  charset: %s", human.Count(len(manifest.Charset), "character"))
	}
}
