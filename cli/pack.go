package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

func packCommand(out *output, on cluster.Cluster) *cli.Command {
	var from source.Options
	var exclude exclusion
	options := encode.Options{Cluster: on}
	return &cli.Command{
		Name:      "pack",
		Usage:     "pack labelled images into shards",
		ArgsUsage: "SRC OUT",
		Description: `Checks every image and label, shuffles each split, and publishes the shards with an index and a manifest. SRC is a folder, a tar or zip archive or its URL, a Parquet, LMDB or NumPy file, a pyannote database.yml, or a recipe such as extract's pack.yml. Its layout (class folders, COCO, YOLO, VOC, DICOM and more) is recognised. SRC may also be what cat --full prints, as a .jsonl file or as - for standard input.

tfshard pack photos data                              classes from folders
tfshard pack captchas data --label-regex '^[^_]+'     text labels from file names
tfshard pack scans.zip data --labels labels.csv --split train=0.9,test=0.1
tfshard pack photos data --append --dry-run           what a later run would add`,
		Flags: packFlags(&options, &from, &exclude),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err == nil {
				options.Exclude, err = exclude.read(ctx)
			}
			switch {
			case err != nil:
				return err
			case out.python != nil && paths[0] == stdinPath:
				return packFromPython(ctx, out, from, paths[1], options)
			case isDump(paths[0]):
				return packDump(ctx, out, command, paths[0], paths[1], options)
			}
			options.Progress = out.progress("packing", false)
			report, err := encode.Pack(ctx, sourceAt(out, paths[0], from), paths[1], options)
			if errors.Is(err, source.ErrNoImages) && holdsShards(ctx, paths[0]) {
				return problem.InFilef(paths[0], "it holds shards already: add an index and a manifest with `tfshard index`, or rewrite them with `tfshard reshard`")
			} else if out.report(report.Problems); err == nil {
				exclude.describe(out)
			}
			describePacked(out, paths[1], report, options.DryRun)
			if _, badSamples := errors.AsType[problem.List](err); badSamples {
				return nothingPacked(len(report.Problems), options.SkipBad)
			}
			return err
		},
	}
}

func holdsShards(ctx context.Context, path string) bool {
	_, err := shard.Find(ctx, shard.Options{}, path)
	return err == nil
}

func packFlags(options *encode.Options, from *source.Options, exclude *exclusion) []cli.Flag {
	return slices.Concat([]cli.Flag{
		sets("Shares", parsed("split", "divide each class among splits in these `SHARES`, such as train=0.9,test=0.1", options.Shares.Set)),
		transformFlag("store each image after these `STEPS`, such as rgb,resize-short=256", &options.Transform),
		toggle("dry-run", "check and show everything, and write nothing", &options.DryRun),
		toggle("overwrite", "replace the data set in OUT or, with --name, that split", &options.Overwrite),
		onErrorFlag(&options.SkipBad),
		seedFlag(&options.Seed),
		workersFlag(&options.Workers),
	},
		sourceFlags(from),
		grouped("How samples are stored", append([]cli.Flag{
			number("shards", "write `N` shards for each split", 1, &options.Shards),
			byteSize("shard-size", "keep each shard within `SIZE` (default: 256MB)", &options.ShardSize),
			parsed("compression", "compress with `none|gzip|zlib|snappy` (default: none)", func(value string) error {
				return options.Compression.UnmarshalText([]byte(value))
			}),
			parsed("schema", "name the features as `tfshard|imagenet|tfds|object-detection` does; imagenet counts classes from 1 (default: tfshard)", options.Schema.Set),
			charsetFlag(&options.Charset),
			number("quality", "store transformed JPEGs at quality `N`, from 1 to 100 (default: 90)", 1, &options.Quality),
			maxRecordFlag(&options.MaxRecordSize),
		}, decodingFlags(&options.Decoding)...)),
		grouped("Adding to a data set", []cli.Flag{
			toggle("append", "add the samples whose keys the data set in OUT lacks", &options.Append),
			text("name", "put all samples in the split `NAME`, and add it to the data set in OUT", &options.Name),
			text("key-prefix", "put `TEXT` before every key, to add a source whose names OUT has already", &options.KeyPrefix),
			toggle("allow-new-labels", "give classes and characters that OUT lacks the next ids", &options.AllowNewLabels),
			toggle("allow-new-ids", "let --overwrite give classes and characters other ids", &options.AllowNewIDs),
		}),
		grouped("Checks", []cli.Flag{
			exclude.flag(),
			toggle("allow-similar-classes", "accept names such as Cat and cat as two classes", &options.AllowSimilarClasses),
			toggle("allow-overlap", "let splits share pictures and groups", &options.AllowOverlap),
		}),
	)
}

func nothingPacked(bad int, skipping bool) error {
	if skipping {
		return verdict("every sample is bad, so nothing was written")
	}
	return verdict(fmt.Sprintf("%s, so nothing was written: mend them, or pass --on-error skip", human.Count(bad, "bad file")))
}

func describePacked(out *output, folder string, report *encode.Report, dryRun bool) {
	maps.Copy(out.fields, map[string]any{
		"records": report.Records, "already_packed": report.Repeated, "reused_shards": report.Reused, "excluded": report.Excluded,
		"layout": report.Layout, "ignored": report.Ignored, "unlisted": report.Unlisted, "unused_columns": present(report.UnusedColumns),
		"warnings": append(problem.List{}, report.Warnings...), "copies": append(problem.List{}, report.Copies...),
	})
	describeWarnings(out, slices.Concat(report.Warnings, report.Copies))
	if report.Manifest == nil {
		return
	}
	verb := "Packed"
	if dryRun {
		verb = "Would pack"
	}
	out.say("%s %s into %s", verb, human.Count(report.Records, "sample"), folder)
	if dryRun && report.Layout != "" {
		out.say("  layout: %s", report.Layout)
	}
	describeManifest(out, report.Manifest)
	sayCount := func(count int, format string) {
		if count > 0 {
			out.say(format, human.Number(count))
		}
	}
	sayCount(report.Reused, "  shards reused from a stopped run: %s")
	sayCount(report.Repeated, "  already packed: %s")
	sayCount(len(report.Copies), "  left out: %s (pictures that another split has; see --allow-overlap)")
	sayCount(report.Excluded, "  left out: %s (named by --exclude)")
	sayCount(report.Unlisted, "  left out: %s (images with no row, or in no list)")
	sayCount(report.Ignored, "  passed over: %s (hidden, or not images)")
	if len(report.UnusedColumns) > 0 {
		out.say("  columns not stored: %s (see --columns)", human.List(report.UnusedColumns))
	}
	if len(report.Problems) > 0 {
		out.say("  skipped: %s", human.Count(len(report.Problems), "bad file"))
	}
	if dryRun {
		describeSamples(out, report)
	}
}

func describeWarnings(out *output, warnings problem.List) {
	const shown = 20
	for _, warning := range warnings[:min(shown, len(warnings))] {
		out.note("warning: %v", warning)
	}
	if len(warnings) > shown {
		out.note("and %s, which --json lists", human.Count(len(warnings)-shown, "more warning"))
	}
}

func describeSamples(out *output, report *encode.Report) {
	if len(report.ClassCounts) > 0 {
		out.say("  samples by class: %s", listCounts(report.ClassCounts))
	}
	samples := []map[string]string{}
	for _, item := range report.Samples {
		samples = append(samples, map[string]string{"key": item.Key, "split": item.Split, "label": item.Label})
		if item.Label == "" {
			out.say("  for example: %s in %s", item.Key, item.Split)
		} else {
			out.say("  for example: %s in %s, labelled %q", item.Key, item.Split, item.Label)
		}
	}
	out.fields["samples"], out.fields["class_counts"] = samples, report.ClassCounts
}
