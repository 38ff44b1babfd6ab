package fetch

import (
	"context"
	"iter"
)

// Stream gives the records of its sources in order, and reads ahead of its caller.
type Stream struct {
	runs  merge[*Run]
	run   *Run
	taken int // Of the run's records.
}

// Stream starts reading up to readers sources at once. It holds at most ahead+1 runs, and ahead must be at least readers.
func (f *Fetcher) Stream(ctx context.Context, readers, ahead int, sources iter.Seq[Source]) *Stream {
	s := &Stream{runs: merge[*Run]{fetcher: f, readers: readers, ahead: ahead, reserved: 1}}
	s.runs.process = func(run *Run, deliver func(*Run)) { deliver(run) }
	s.runs.start(ctx, sources)
	return s
}

// Next swaps the next record with into, whose payload must be nil or from the same Fetcher.
// So the caller owns the new payload, and the Stream reuses the old one. It returns io.EOF at the end.
func (s *Stream) Next(into *Record) error {
	for s.run == nil || s.taken == len(s.run.Records) {
		s.recycle()
		run, err := s.runs.next()
		if err != nil {
			return err
		}
		s.run, s.taken = run, 0
	}
	next := &s.run.Records[s.taken]
	into.Place, into.Damage = next.Place, next.Damage
	into.Payload, next.Payload = next.Payload, into.Payload
	s.taken++
	return nil
}

// Close returns once all reading has stopped and all files are closed.
func (s *Stream) Close() {
	s.runs.stop()
	s.recycle()
}

func (s *Stream) recycle() {
	if s.run != nil {
		s.runs.fetcher.runs.Put(s.run)
		s.run = nil
	}
}
