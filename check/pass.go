package check

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// findings is what one run of a shard's records showed. Its exported fields travel back from a cluster's workers.
type findings struct {
	Problems problem.List
	Omitted  int64 // Problems that are counted and not listed.
	Reached  int64 // The offset up to which the shard is done.

	Features  featureCounts
	Census    census
	Sightings []sighting // In the first pass.
	Suspects  []*suspect // In the second pass.

	// Walk is set at the end of a stretch.
	Walk *walk
	// Last marks the end of the shard.
	Last          bool
	IndexProblems problem.List

	stretch *stretch
}

// pass is one reading of all shards.
//
// It needs no index to spread a plain shard over the cores. Each stretch but the first searches
// for a header and starts there. That is a guess, since a payload may hold framed records. So
// a stretch counts only if the one before it ends at that header, and is otherwise read again.
type pass struct {
	*verifier
	// examine, if set, looks inside the records. It is called from many goroutines.
	examine func(shard int, records []fetch.Record, into *findings)
	// consume gets the findings in order, with records numbered within their shard.
	consume func(shard int, found *findings)

	before  walk // Where the accepted stretches of the current shard have ended.
	current *stretch
	accept  bool // Whether the current stretch counts.
}

func (p *pass) run(ctx context.Context) error {
	return p.readStretches(ctx, p.stretches(ctx), func(found *findings) error {
		s := found.stretch
		if s != p.current {
			if err := p.judge(ctx, s); err != nil {
				return err
			}
		}
		if p.accept {
			p.join(found)
		}
		if found.Walk != nil && s.limit == toEnd {
			p.consume(s.shard, &findings{Last: true, Reached: toEnd, IndexProblems: s.indexProblems})
		}
		return nil
	})
}

func (p *pass) readStretches(ctx context.Context, stretches iter.Seq[fetch.Source], consume func(*findings) error) error {
	return fetch.Parallel[*findings]{
		Workers: p.Workers,
		Ahead:   128 * p.Workers, // Findings are small, and one slow shard should not idle the other workers.
		Work: func(run *fetch.Run) *findings {
			found := &findings{stretch: run.From.(*stretch)}
			if len(run.Records) > 0 {
				found.Reached = run.Records[len(run.Records)-1].Place.Offset
				p.examine(found.stretch.shard, run.Records, found)
			}
			if run.Last {
				found.Walk, found.Reached = &found.stretch.walk, found.stretch.walk.End.Offset
			}
			return found
		},
		Consume: consume,
	}.Run(ctx, stretches)
}

// judge decides whether a stretch counts, and reads its part again if it guessed its start wrongly.
func (p *pass) judge(ctx context.Context, s *stretch) error {
	if s.from == 0 {
		p.before = walk{}
	}
	next := p.before.End.Offset
	needed := !p.before.Ended && next < s.limit
	p.current, p.accept = s, needed && (!s.guessed || p.before.Lost || next == s.start)
	if p.accept || !needed {
		return nil
	}
	return p.readStretches(ctx, fetch.Of(p.newStretch(s.shard, next, s.limit)), func(found *findings) error {
		p.join(found)
		return nil
	})
}

// join turns record numbers within a stretch into numbers within its shard, and passes the findings on.
func (p *pass) join(found *findings) {
	renumber := func(number *int64) {
		if p.before.Breaks > 0 {
			*number = problem.Unknown
		} else if *number != problem.Unknown {
			*number += p.before.End.Record
		}
	}
	faults := found.Problems
	if found.Walk != nil {
		faults = slices.Concat(faults, found.Walk.Faults)
	}
	for _, fault := range faults {
		renumber(&fault.Record)
	}
	for _, count := range found.Features.ByName {
		renumber(&count.Place.Record)
		renumber(&count.FirstScattered.Record)
	}
	for _, side := range found.Census.Sides {
		if side.Least.Place != nil {
			renumber(&side.Least.Place.Record)
			renumber(&side.Most.Place.Record)
		}
	}
	for _, seen := range found.Suspects {
		renumber(&seen.Place.Record)
	}
	p.consume(found.stretch.shard, found)
	if found.Walk != nil {
		p.before.add(found.Walk)
	}
}

// stretches cuts each large plain shard into several, and takes any other as one.
func (p *pass) stretches(ctx context.Context) iter.Seq[fetch.Source] {
	return func(yield func(fetch.Source) bool) {
		for number, a := range p.shards {
			count := int64(1)
			if a.Size >= 2*p.stretchSize && p.Workers > 1 && isPlain(ctx, a.Shard) {
				count = a.Size / p.stretchSize
			}
			for i := range count {
				s := p.newStretch(number, i*p.stretchSize, (i+1)*p.stretchSize)
				s.guessed = i > 0
				if i == count-1 {
					s.limit, s.checksIndex = toEnd, a.checksIndex
				}
				if !yield(s) {
					return
				}
			}
		}
	}
}

func (p *pass) newStretch(number int, from, limit int64) *stretch {
	return &stretch{verifier: p.verifier, shard: number, from: from, limit: limit, keepsPayloads: p.examine != nil}
}

// isPlain reports whether a shard starts with a sound header. The walk reports any failure.
func isPlain(ctx context.Context, s *shard.Shard) bool {
	file, err := s.Open(ctx)
	if err != nil {
		return false
	}
	defer file.Close()
	reader := readers.Get().(*record.Reader)
	defer readers.Put(reader)
	reader.Reset(io.NewSectionReader(file, 0, frame.Overhead), record.ReaderOptions{Plain: true})
	found, _ := reader.Search(1)
	return found
}
