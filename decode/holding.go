package decode

import (
	"context"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// The stages before the workers hold either whole records or only their numbers. The order is the same either way.

// recordsHeld returns how many records the buckets and the batches under way hold, if they are fetched early.
func (o *Options) recordsHeld() int64 { return int64(o.BatchSize) * int64(o.Bucket+o.Prefetch) }

// mostHeld is the bytes of records above which even slow ways to fetch them one by one are worth it.
func mostHeld() int64 { return budget.Limit() / 8 }

// checkRoom sets tooLarge. Records that are cheap to fetch one by one are held only within Options.Memory.
func (s *streamer) checkRoom(ctx context.Context) error {
	held, cheap := s.options.recordsHeld(), min(s.options.Memory, mostHeld())
	if s.options.Shuffle == ShuffleBuffer {
		held += min(int64(s.options.bufferCapacity()), 1<<40)
	}
	if s.input.remoteBytes > 0 {
		cheap = mostHeld()
	}
	const mostCompression = 16 // Smaller sets are spared a look at their records.
	if s.input.bytes < cheap/mostCompression {
		return nil
	}
	size := s.input.recordSize(ctx)
	if size < largeRecord || held <= cheap/size {
		return nil
	}
	starts, err := s.input.starts(ctx)
	if err != nil {
		return ctx.Err() // Streaming meets the error again, at its place in the order.
	}
	seekable, _ := s.input.set.Shards[0].Seekable(ctx) // Likewise.
	held = min(held, starts[len(starts)-1])
	s.tooLarge = held > mostHeld()/size || seekable && held > cheap/size
	return nil
}

// recordSize estimates the mean size of a record, from the manifest and from the start of the first shard.
func (in *shardInput) recordSize(ctx context.Context) int64 {
	in.sampled.Do(func() { in.meanSize = in.sampleSizes(ctx) })
	return in.meanSize
}

func (in *shardInput) sampleSizes(ctx context.Context) (size int64) {
	const sampled = 16
	first := in.set.Shards[0]
	if first.Entry != nil {
		if size = first.Size / max(first.Entry.Records, 1); first.Entry.Compression == record.None || in.remoteBytes > 0 {
			return size
		}
	}
	var cursor shard.Cursor
	defer cursor.Close()
	for err := cursor.Start(ctx, first); err == nil && cursor.Position().Record < sampled; {
		err = cursor.Skip()
	}
	return max(size, cursor.Position().Offset/max(cursor.Position().Record, 1))
}

// prefersNumbers reports whether a feed should give only record numbers, for the workers to fetch.
// That pays for local, plain shards in two cases. With a warm cache most records are
// never needed. Large records would take long to fill a large buffer, and need no second copy beside the page cache.
func (s *streamer) prefersNumbers(ctx context.Context, counted bool) bool {
	if s.input.remoteBytes > 0 || !s.cache.isWarm() && !s.hasLargeRecords(ctx, counted) {
		return false
	}
	for _, shard := range s.input.set.Shards {
		if compression, err := shard.Compression(ctx); err != nil || compression != record.None {
			return false // Streaming meets an error again, at its place in the order.
		}
	}
	_, err := s.input.starts(ctx)
	return err == nil
}

// largeRecord is the size from which a record is worth a read of its own.
const largeRecord = 64 << 10

func (s *streamer) hasLargeRecords(ctx context.Context, counted bool) bool {
	const largeBuffer, quickScan = 256 << 20, 100_000
	if s.options.Shuffle != ShuffleBuffer || s.input.bytes < largeBuffer/4 {
		return false
	}
	mean := s.input.recordSize(ctx)
	if mean < largeRecord || !counted && s.input.bytes/mean > quickScan {
		return false
	}
	return min(s.input.bytes, mean*int64(s.options.bufferCapacity())) >= largeBuffer || inPageCache(ctx, s.input.set.Shards)
}

// inPageCache reports whether the system holds the shards in memory, judging by places that are spread over them.
func inPageCache(ctx context.Context, shards []*shard.Shard) bool {
	const places = 32
	for i := range places {
		s := shards[i*len(shards)/places]
		file, err := s.Store().Open(ctx, s.Path)
		if err != nil {
			return false
		}
		cached := fileio.Cached(file, s.Size*int64(2*i+1)/(2*places))
		if _ = file.Close(); !cached { // Nothing was written, so nothing can be lost.
			return false
		}
	}
	return true
}
