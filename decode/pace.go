package decode

import (
	"context"

	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/record"
)

// pace says how far a feed's lanes read ahead. It never changes the order.
type pace struct {
	early   int // How many lanes start before their turn.
	readers int // How many goroutines read each lane.
	runs    int // How many runs of records each lane holds.
}

// pace returns the pace for a feed that takes from so many lanes at a time.
func (s *streamer) pace(ctx context.Context, width int) pace {
	p := pace{early: 1, readers: 1, runs: max(8/max(width, 1), 1)}
	if s.input.remoteBytes > 0 { // Shards of one size all end together, so each needs its successor ready.
		p.early = max(width, 1)
	}
	// Expanding a shard is most of the work. Where there are fewer lanes than workers, the others
	// expand later pieces of each lane, or else later shards, and need room for what they make.
	workers := min(s.options.Workers, interleaved)
	if width == 0 || workers <= width {
		return p
	}
	if s.looked.Do(func() { s.expands = s.input.expandsSlowly(ctx) }); !s.expands {
		return p
	}
	if first := s.input.set.Shards[0].Entry; first != nil && !first.Adopted && first.Compression != record.Zlib {
		p.readers = workers/width + 1
	} else {
		p.early = workers
	}
	p.runs = max(int(s.options.aheadMemory()/fetch.RunMemory)/(width+p.early), p.readers)
	if p.readers > 1 {
		p.runs = min(p.runs, 16*p.readers)
	}
	return p
}

// expandsSlowly reports whether the shards are compressed and of small records, judging by the first. Large ones take longer to decode.
func (in *shardInput) expandsSlowly(ctx context.Context) bool {
	first := in.set.Shards[0]
	if first.Entry != nil && !first.Manifest.TFDS {
		return first.Entry.Compression != record.None && first.Size/max(first.Entry.Records, 1) < largeRecord
	}
	if in.remoteBytes > 0 { // It is not worth a request.
		return false
	}
	compression, err := first.Compression(ctx)
	return err == nil && compression != record.None && in.recordSize(ctx) < largeRecord
}
