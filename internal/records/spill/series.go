package spill

import (
	"cmp"
	"context"
	"math"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// Series cuts a stream of records into shards.
type Series struct {
	Draft *publishing.Draft
	// Name begins the name of each shard.
	Name        string
	Compression record.Compression
	// Size, if set, bounds a shard's bytes before compression. Only a shard of one record may pass it.
	Size int64
	// Records, if set, gives the most records that shard number i may have.
	Records func(i int) int64
	// Count, if set, is the number of shards of a series that is written in parts, and First
	// the number of this part's first. Otherwise the shards are named once all are written.
	First, Count int
	// Finished, if set, is called as each shard is complete, before the next record is written.
	Finished func(*shard.Entry) error
}

// Write stages the records that fill passes to add, and returns the shards' entries. No shard is empty.
func (s Series) Write(ctx context.Context, fill func(add func(payload, entryPoints []byte) error) error) ([]shard.Entry, error) {
	c := cutter{Series: s}
	err := c.finish(fill(func(payload, entryPoints []byte) error {
		size := int64(len(payload)) + frame.Overhead
		if c.out == nil || c.recordsLeft == 0 || size > c.bytesLeft {
			if err := c.start(ctx); err != nil {
				return err
			}
		}
		c.recordsLeft, c.bytesLeft = c.recordsLeft-1, c.bytesLeft-size
		return c.out.Add(payload, entryPoints)
	}))
	for i := 0; i < len(c.entries) && err == nil && s.Count == 0; i++ {
		s.Draft.Accept(&c.entries[i], setfile.ShardName(s.Name, i, len(c.entries)))
	}
	return c.entries, err
}

// cutter is a Series that is being written.
type cutter struct {
	Series
	entries                []shard.Entry
	out                    *publishing.ShardWriter // Nil between shards.
	recordsLeft, bytesLeft int64                   // The room in out.
}

// start finishes any shard, and begins the next.
func (c *cutter) start(ctx context.Context) (err error) {
	if err := c.finish(nil); err != nil {
		return err
	}
	i := c.First + len(c.entries)
	if i == setfile.MaxShards {
		return problem.Optionf("split %s would have over %d shards: choose a larger {Options.ShardSize}", c.Name, setfile.MaxShards)
	}
	name := setfile.ShardName(c.Name, i, c.Count)
	if c.Count == 0 {
		name += ".unnamed"
	}
	c.recordsLeft, c.bytesLeft = math.MaxInt64, cmp.Or(c.Size, math.MaxInt64)
	if c.Records != nil {
		c.recordsLeft = c.Records(i)
	}
	c.out, err = c.Draft.Create(ctx, name, c.Compression)
	return err
}

// finish closes any shard, and returns cause or else its own error.
func (c *cutter) finish(cause error) error {
	if c.out == nil {
		return cause
	}
	entry, err := c.out.Finish(cause)
	if c.entries, c.out = append(c.entries, entry), nil; err == nil && c.Finished != nil {
		return c.Finished(&entry)
	}
	return err
}
