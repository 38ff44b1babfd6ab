package decode

import (
	"sync/atomic"
	"time"
)

// Stats tell where a Loader's time has gone, over all its epochs so far.
type Stats struct {
	Batches, Samples, Skipped int64
	CacheHits, CacheMisses    int64

	// Reading and Decoding are summed over goroutines, so they can exceed the time that has passed.
	Reading, Decoding time.Duration
	// WaitingForConsumer is time in which every prefetched batch was ready. A large share means that input keeps up.
	WaitingForConsumer time.Duration
	// WaitingForInput is time that the loop spent waiting for a batch. A large share means that input is the bottleneck.
	WaitingForInput time.Duration
}

// Stats can be called at any time, from any goroutine.
func (l *Loader) Stats() Stats {
	s := &l.line.stats
	stats := Stats{
		Batches: s.batches.Load(), Samples: s.samples.Load(), Skipped: s.skipped.Load() + int64(len(l.Skipped())),
		Reading: s.reading.total(), Decoding: s.decoding.total(),
		WaitingForConsumer: s.waitingForConsumer.total(), WaitingForInput: s.waitingForInput.total(),
	}
	for _, p := range l.phases {
		if p.cache != nil {
			stats.CacheHits, stats.CacheMisses = stats.CacheHits+p.cache.hits.Load(), stats.CacheMisses+p.cache.misses.Load()
		}
	}
	if streams := l.order.streams; streams != nil {
		stats.Reading += streams.input.fetcher.Reading()
	}
	return stats
}

type counters struct {
	batches, samples, skipped                              atomic.Int64
	reading, decoding, waitingForConsumer, waitingForInput stopwatch
}

type stopwatch struct{ nanoseconds atomic.Int64 }

func (s *stopwatch) add(elapsed time.Duration) { s.nanoseconds.Add(int64(elapsed)) }

func (s *stopwatch) total() time.Duration { return time.Duration(s.nanoseconds.Load()) }
