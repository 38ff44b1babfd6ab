package decode

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/internal/files/outfile"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/shard"
)

// plainCopies is an input whose readers can fetch any record, even of a shard that is compressed as one
// stream. On the first use of such a shard it copies the payloads to a temporary file,
// which lasts as long as the loader.
type plainCopies struct {
	input
	lock   sync.Mutex
	file   *outfile.Temp
	size   int64
	copied map[*shard.Shard][]int64 // Where each payload starts in the file, and where the last ends.
}

func (c *plainCopies) newReader() reader { return copyReader{c.input.newReader(), c} }

type copyReader struct {
	reader
	copies *plainCopies
}

func (r copyReader) fetch(ctx context.Context, it *item) error {
	if from := r.copies.shardAt(int(it.shard)); from != nil {
		if seekable, err := from.Seekable(ctx); err != nil {
			return err
		} else if !seekable {
			return r.copies.fetch(ctx, from, it)
		}
	}
	return r.reader.fetch(ctx, it)
}

// fetch loads an item of a shard. A damaged record is empty.
func (c *plainCopies) fetch(ctx context.Context, from *shard.Shard, it *item) error {
	starts, err := c.copyOf(ctx, from)
	if err != nil {
		return fmt.Errorf("copying a compressed shard to the folder that TMPDIR names, to read it out of order: %w", err)
	}
	start, end := starts[it.Place.Record], starts[it.Place.Record+1]
	it.Payload, it.loaded = slices.Grow(it.Payload[:0], int(end-start))[:end-start], true
	_, err = c.file.ReadAt(it.Payload, start)
	return err
}

func (c *plainCopies) copyOf(ctx context.Context, from *shard.Shard) (starts []int64, err error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if starts = c.copied[from]; starts != nil {
		return starts, nil
	}
	if c.file == nil {
		if c.file, err = outfile.NewTemp(); err != nil {
			return nil, err
		}
		c.copied = map[*shard.Shard][]int64{}
		runtime.AddCleanup(c, func(file *outfile.Temp) { _ = file.Close() }, c.file)
	}
	starts = []int64{c.size}
	err = fetch.Span{Shard: from, To: shard.End, Tolerant: true}.Walk(ctx, func(r fetch.Record) error {
		if r.Damage != nil {
			r.Payload = nil
		}
		n, err := c.file.Write(r.Payload)
		c.size += int64(n)
		starts = append(starts, c.size)
		return err
	})
	if err == nil {
		c.copied[from] = starts
	}
	return starts, err
}
