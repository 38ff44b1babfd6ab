package cli

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/inspect/dump"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
	"github.com/tfshard/tfshard/store"
)

// isDump reports whether pack's source is records as cat prints them.
func isDump(path string) bool {
	return path == stdinPath || strings.HasSuffix(strings.ToLower(address.Base(path)), ".jsonl")
}

func packDump(ctx context.Context, out *output, command *cli.Command, path, folder string, packing encode.Options) (err error) {
	if packing.Cluster != nil {
		return problem.Optionf("JSON Lines are one stream, which a cluster cannot share: use tfshard pack")
	}
	usable := []string{"shards", "shard-size", "compression", "name", "overwrite", "allow-overlap", "max-record-size", "workers", "json"}
	for _, name := range command.LocalFlagNames() {
		if !slices.Contains(usable, name) {
			return problem.Optionf("JSON Lines are packed as they are, so --%s does not apply", name)
		}
	}
	options := reshard.Options{
		From: shard.Options{MaxRecordSize: packing.MaxRecordSize}, Name: packing.Name, Shards: packing.Shards, ShardSize: packing.ShardSize,
		Compression: &packing.Compression, Overwrite: packing.Overwrite, AllowOverlap: packing.AllowOverlap, Workers: packing.Workers,
	}
	if options.Shards == 0 && options.ShardSize == 0 {
		options.ShardSize = setfile.DefaultShardSize
	}
	name, lines := stdinName, io.Reader(nil)
	if path != stdinPath {
		files, public := fileio.Conceal(store.OrDefault(nil), path)
		file, err := fileio.OpenStream(ctx, files, public)
		if err != nil {
			return problem.InFile(public, err)
		}
		defer file.Close()
		name, lines = public, bufio.NewReaderSize(file, 1<<20)
	} else if lines, err = standardInput(command); err != nil {
		return err
	}
	manifest, err := dump.Restore(ctx, name, lines, folder, options)
	if err == nil {
		describeWritten(out, folder, manifest)
	}
	return err
}
