package decode

import (
	"context"
	"runtime"

	"github.com/tfshard/tfshard/internal/records/fetch"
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
	const leastRuns, workersPerReader = 8, 8
	width = max(width, 1)
	p := pace{early: 1, readers: 1, runs: max(leastRuns/width, 1)}
	if s.input.remoteBytes > 0 { // Shards of one size all end together, so each needs its successor ready.
		p.early = width
		return p
	}
	// A small shard is used up in less time than it takes to open the next, so several are opened early.
	const earlyBytes = 1 << 20
	shardBytes := s.input.bytes/int64(len(s.input.set.Shards)) + 1
	p.early = int(min(max(earlyBytes/shardBytes, 1), interleaved))
	wanted := min(s.options.Workers, runtime.GOMAXPROCS(0)) / workersPerReader
	if s.options.Workers > width {
		if s.looked.Do(func() { s.expands = s.input.expandsSlowly(ctx) }); s.expands {
			wanted = s.options.Workers
		}
	}
	if wanted = min(wanted, interleaved); wanted <= width {
		return p
	}
	// The readers that the lanes leave over take later pieces of each, or else later shards. They need room for what they read.
	room := int(s.options.aheadMemory() / fetch.RunMemory)
	if first := s.input.set.Shards[0]; fetch.HasPieces(first) {
		p.readers = wanted/width + 1
		p.runs = max(min(room/(width+p.early), 16*p.readers), p.readers)
	} else if s.expands {
		p.early, p.runs = max(p.early, wanted), max(room/(width+wanted), 1)
	}
	return p
}

// expandsSlowly reports whether the shards are compressed and of small records, judging by the first. Large ones take longer to decode.
func (in *shardInput) expandsSlowly(ctx context.Context) bool {
	first := in.set.Shards[0]
	if first.Entry != nil && !first.Manifest.TFDS {
		return first.Entry.Compression != record.None && first.Size/max(first.Entry.Records, 1) < largeRecord
	}
	compression, err := first.Compression(ctx)
	return err == nil && compression != record.None && in.recordSize(ctx) < largeRecord
}
