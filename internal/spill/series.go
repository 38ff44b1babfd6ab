package spill

import (
	"context"
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/frame"
	"github.com/tfshard/tfshard/internal/publishing"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// Series cuts a stream of records into shards whose number is known only at the end.
type Series struct {
	Draft *publishing.Draft
	// Name begins the name of each shard.
	Name        string
	Compression record.Compression
	// Size, if set, bounds a shard's bytes before compression. Only a shard of one record may pass it.
	Size int64
	// Records, if set, gives the most records that shard number i may have.
	Records func(i int) int64
}

// Write stages what next returns before io.EOF, and returns the shards' entries. No shard is empty.
func (s Series) Write(ctx context.Context, next func() ([]byte, error)) (entries []shard.Entry, _ error) {
	ahead, readErr := next()
	fill := func(add func([]byte) error) error {
		for records, size := int64(0), int64(0); readErr == nil; records++ {
			size += int64(len(ahead)) + frame.Overhead
			if records > 0 && (s.Size > 0 && size > s.Size || s.Records != nil && records >= s.Records(len(entries))) {
				return nil
			}
			if err := add(ahead); err != nil {
				return err
			}
			ahead, readErr = next()
		}
		return nil
	}
	for readErr == nil {
		if len(entries) == setfile.MaxShards {
			return nil, problem.Optionf("split %s would have over %d shards: choose a larger shard size", s.Name, setfile.MaxShards)
		}
		entry, err := s.Draft.Write(ctx, setfile.ShardName(s.Name, len(entries), setfile.MaxShards)+".unnamed", s.Compression, fill)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	if !errors.Is(readErr, io.EOF) {
		return nil, readErr
	}
	for i := range entries {
		s.Draft.Accept(&entries[i], setfile.ShardName(s.Name, i, len(entries)))
	}
	return entries, nil
}
