package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard/reshard"
)

func reshardCommand(out *output) *cli.Command {
	var options reshard.Options
	var exclude exclusion
	return &cli.Command{
		Name:      "reshard",
		Usage:     "merge, split, shuffle or recompress shards",
		ArgsUsage: "PATH... OUT",
		Description: `Writes a new set with an index and a manifest. Payloads stay as they are, and splits stay apart.

tfshard reshard old new --shards 64 --shuffle
tfshard reshard big.tfrecord new --shard-size 256MB --compression gzip
tfshard reshard monday tuesday week --name train --shards 1`,
		Flags: append(shardFlags(&options.From),
			text("name", "join all the input into the one split `NAME`", &options.Name),
			number("shards", "write `N` shards for each split (default: as many as it has)", 1, &options.Shards),
			byteSize("shard-size", "keep each shard within `SIZE` before compression", &options.ShardSize),
			parsed("compression", "compress with `none|gzip|zlib|snappy` (default: as the input is)", func(value string) error {
				options.Compression = new(record.Compression)
				return options.Compression.UnmarshalText([]byte(value))
			}),
			exclude.flag(),
			keyFeatureFlag(&options.KeyFeature),
			toggle("shuffle", "shuffle each split as a whole", &options.Shuffle),
			seedFlag(&options.Seed),
			byteSize("memory", "shuffle with `SIZE` of records in memory, and the rest on OUT's disk (default: 128MiB)", &options.Memory),
			toggle("overwrite", "replace the data set in OUT", &options.Overwrite),
			workersFlag(&options.Workers),
		),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err != nil {
				return err
			} else if options.Exclude, err = exclude.read(ctx); err != nil {
				return err
			}
			paths, folder := paths[:len(paths)-1], paths[len(paths)-1]
			options.Progress = out.progress("resharding", false)
			manifest, err := reshard.Run(ctx, paths, folder, options)
			if err == nil {
				exclude.describe(out)
				describeWritten(out, folder, manifest)
			}
			return err
		},
	}
}
