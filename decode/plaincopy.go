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
	copied map[*shard.Shard]*plainCopy
}

// plainCopy is one shard's part of the file.
type plainCopy struct {
	starts []int64         // Where each payload starts, and where the last ends.
	damage map[int64]error // By record.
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

// fetch loads an item of a shard.
func (c *plainCopies) fetch(ctx context.Context, from *shard.Shard, it *item) error {
	copied, err := c.copyOf(ctx, from)
	if err != nil {
		return fmt.Errorf("copying a compressed shard to the folder that TMPDIR names, to read it out of order: %w", err)
	}
	n := it.Place.Record
	start, end := copied.starts[n], copied.starts[n+1]
	it.Payload, it.Damage, it.loaded = slices.Grow(it.Payload[:0], int(end-start))[:end-start], copied.damage[n], true
	_, err = c.file.ReadAt(it.Payload, start)
	return err
}

func (c *plainCopies) copyOf(ctx context.Context, from *shard.Shard) (copied *plainCopy, err error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if copied = c.copied[from]; copied != nil {
		return copied, nil
	}
	if c.file == nil {
		if c.file, err = outfile.NewTemp(); err != nil {
			return nil, err
		}
		c.copied = map[*shard.Shard]*plainCopy{}
		runtime.AddCleanup(c, func(file *outfile.Temp) { _ = file.Close() }, c.file)
	}
	copied = &plainCopy{starts: []int64{c.size}, damage: map[int64]error{}}
	err = fetch.Span{Shard: from, To: shard.End, Tolerant: true}.Walk(ctx, func(r fetch.Record) error {
		if r.Damage != nil {
			r.Payload, copied.damage[r.Place.Record] = nil, r.Damage
		}
		n, err := c.file.Write(r.Payload)
		c.size += int64(n)
		copied.starts = append(copied.starts, c.size)
		return err
	})
	if err == nil {
		c.copied[from] = copied
	}
	return copied, err
}
