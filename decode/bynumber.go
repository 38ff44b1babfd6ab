package decode

import (
	"context"

	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// startsIfByNumber returns the shards' starts if the buffer should hold only record
// numbers, for workers to fetch, and otherwise nil. The order is the same either way.
//
// With a warm cache a record is wanted only for its label and hash, and often not at
// all. With large records, filling the buffer takes more time than reading at random.
// In a remote store a request for each record would be worse than either.
func (l *Loader) startsIfByNumber(ctx context.Context) []int64 {
	warm := l.cache != nil && l.cache.Warm()
	if l.remoteBytes > 0 || !warm && !l.hasLargeRecords(ctx) {
		return nil
	}
	for _, s := range l.set.Shards {
		if meanRecordSize(ctx, s, 1) == 0 {
			return nil
		}
	}
	starts, _ := l.set.Starts(ctx)
	return starts
}

func (l *Loader) hasLargeRecords(ctx context.Context) bool {
	const largeRecord, largeBuffer, quickScan = 64 << 10, 256 << 20, 100_000
	if l.options.Shuffle != ShuffleBuffer {
		return false
	}
	var bytes int64
	for _, s := range l.set.Shards {
		bytes += s.Size
	}
	if bytes < largeBuffer {
		return false
	}
	mean := meanRecordSize(ctx, l.set.Shards[0], 16)
	return mean >= max(largeRecord, largeBuffer/int64(l.options.bufferCapacity())) && (l.starts != nil || bytes/mean <= quickScan)
}

// meanRecordSize looks at up to count of a shard's first records. It gives 0 for a compressed
// shard, and for an error, which streaming will meet again at its place in the order.
func meanRecordSize(ctx context.Context, s *shard.Shard, count int64) int64 {
	var cursor shard.Cursor
	defer cursor.Close()
	for err := cursor.Start(ctx, s); err == nil && cursor.Position().Record < count; {
		err = cursor.Skip()
	}
	if place := cursor.Position(); place.Record > 0 && cursor.Compression() == record.None {
		return place.Offset / place.Record
	}
	return 0
}
