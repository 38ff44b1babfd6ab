// Package inspect looks into anyone's record files, with no schema given.
//
// [Describe] sums them up and [Index] indexes them. The packages below this one
// turn them into JSON Lines (dump), image files (extract) and pictures (preview),
// and compare two sets (diff).
package inspect

import (
	"context"
	"io"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/inspect/internal/summary"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// Input is the records of every split at a path, or those of one stream.
type Input = input.Input

// Summary is what Describe found: counts, features, images and labels. It is what `tfshard info --json` prints.
type Summary = summary.Summary

// Open finds the shards at path, in any form that [shard.Open] takes, and reads none of them.
func Open(ctx context.Context, path string, options shard.Options) (*Input, error) {
	catalog, err := shard.Find(ctx, options, path)
	if err != nil {
		return nil, err
	}
	in := &Input{Path: address.Public(path), Err: catalog.Err()}
	for _, set := range catalog.Sets() {
		for _, s := range set.Shards {
			in.Files = append(in.Files, &input.File{Path: s.Path, Split: s.Split, Shard: s})
		}
	}
	return in, nil
}

// Stream returns the records that source yields, in any compression. Messages call it by name.
func Stream(name string, source io.Reader, options record.ReaderOptions) *Input {
	return &Input{Path: name, Files: []*input.File{{Path: name, Split: "default", Stream: record.NewReader(source, options)}}}
}
