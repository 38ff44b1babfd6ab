package fetch

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/frame"
)

// A run ends at whichever of these it reaches first.
const maxRunRecords, maxRunBytes = 1024, 256 << 10

// RunMemory is about the most that a run of small records holds, in bytes.
const RunMemory = 2 * maxRunBytes

// Run is records that follow each other in one source.
type Run struct {
	From    Source
	Source  int // The number of From, counted from 0.
	Records []Record
	// Last marks the source's last run, which may be empty. The source's Walk has returned.
	Last bool

	loan Loan // Of a huge record, which ends a run.
}

// release lets go of a huge record, and of a buffer that has grown to fit one.
func (r *Run) release() {
	if last := len(r.Records) - 1; last >= 0 && cap(r.Records[last].Payload) >= hugeRecord-frame.Overhead {
		r.Records[last].Payload = nil
	}
	r.loan.End()
}

// nextSlot returns the record beyond the end, which still has the payload buffer of its last use.
func (r *Run) nextSlot() *Record {
	r.Records = slices.Grow(r.Records, 1)
	return &r.Records[:len(r.Records)+1][len(r.Records)]
}

// Fetcher keeps memory from one Stream to the next. The zero value is ready, and safe for concurrent use.
type Fetcher struct {
	// Payloads gives the buffers that may be swapped into a Stream.
	Payloads pool.Buffers
	runs     pool.FreeList[Run]
	reading  atomic.Int64
	lends    bool // Huge records wait for a Loan, and each run must be released.
}

// Reading returns the time spent on reading, summed over all goroutines.
func (f *Fetcher) Reading() time.Duration { return time.Duration(f.reading.Load()) }

// cut copies a source's records into runs, and passes each to send, with the source's
// error beside the last. Before it starts a run it calls reserve, which may wait.
func (f *Fetcher) cut(ctx context.Context, number int, source Source, reserve func() error, send func(*Run, error)) {
	var run *Run
	from := source
	size, since := 0, time.Now()
	pause := func() { f.reading.Add(int64(time.Since(since))) }
	start := func() error {
		if err := reserve(); err != nil {
			return err
		}
		run, size, since = f.runs.Get(), 0, time.Now()
		*run = Run{From: from, Source: number, Records: run.Records[:0]}
		return nil
	}
	if start() != nil {
		return
	}
	if span, ok := source.(Span); ok {
		span.room = func(size int) []byte {
			slot := run.nextSlot()
			slot.Payload = f.Payloads.Resize(slot.Payload, size)
			return slot.Payload
		}
		source = span
	}
	loan := &Loan{ctx: ctx, off: !f.lends}
	err := source.Walk(context.WithValue(ctx, loanKey{}, loan), func(r Record) error {
		if run == nil {
			return ctx.Err()
		}
		slot := run.nextSlot()
		run.Records = run.Records[:len(run.Records)+1]
		if loan.holds(r.Payload) {
			slot.Payload, run.loan.payload, loan.payload = r.Payload, loan.payload, nil
		}
		slot.Place, slot.Payload, slot.Damage = r.Place, f.Payloads.Copy(slot.Payload, r.Payload), r.Damage
		loan.End() // The next run may have to wait.
		if size += len(r.Payload); size < maxRunBytes && len(run.Records) < maxRunRecords {
			return nil
		}
		pause()
		send(run, nil)
		run = nil
		return start()
	})
	if run != nil {
		pause()
		run.Last = true
		send(run, err)
	}
}
