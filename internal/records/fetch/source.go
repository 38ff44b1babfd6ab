// Package fetch is how read, verify, reshard and inspect get records from shards.
//
// A [Source] gives records in order. Several are read at once, in runs, and come out in order:
//
//	source 0 ─► run, run, run ─┐
//	source 1 ─► run, run ──────┼─► [Stream]: record by record
//	source 2 ─► run ───────────┘   [Parallel]: through workers, result by result
//
// A single record is fetched with shard.Cursor.At. All share one table of open files.
package fetch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"sync"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// Record is a payload and its place in its shard.
type Record struct {
	Place   record.Position
	Payload []byte
	// Damage is set in place of a payload, by a Tolerant source only.
	Damage error
}

// Source is a sequence of records.
type Source interface {
	// Walk visits the records in order, and stops at visit's first error. A payload is valid until visit returns.
	Walk(ctx context.Context, visit func(Record) error) error
}

// Of returns a sequence of sources.
func Of[S Source](sources ...S) iter.Seq[Source] {
	return func(yield func(Source) bool) {
		for _, source := range sources {
			if !yield(source) {
				return
			}
		}
	}
}

// Span is a shard's records from number From up to To, which may be shard.End.
// A span of a whole shard is also compared with the manifest's checksum.
type Span struct {
	Shard    *shard.Shard
	From, To int64
	// Tolerant passes on damage that costs only one record as that record's Damage.
	Tolerant bool
	// Want, if set, chooses the records to visit; only the others' headers are read.
	// It is asked about every number in turn, up to the one at which the span ends or fails.
	Want func(n int64) bool

	tally *tally                // Set where the span is one of a shard's Pieces.
	room  func(size int) []byte // Memory for large records that are not lent any.
}

// Whole returns a span of all the records of each shard.
func Whole(shards ...*shard.Shard) []Span {
	spans := make([]Span, len(shards))
	for i, s := range shards {
		spans[i] = Span{Shard: s, To: shard.End}
	}
	return spans
}

// cursors are kept for their large buffers.
var cursors = sync.Pool{New: func() any { return new(shard.Cursor) }}

func release(cursor *shard.Cursor) {
	cursor.Close()
	cursor.Room = nil
	cursors.Put(cursor)
}

// Walk implements Source.
func (s Span) Walk(ctx context.Context, visit func(Record) error) error {
	cursor := cursors.Get().(*shard.Cursor)
	defer release(cursor)
	loan := Borrow(ctx)
	defer loan.End()
	cursor.Room = func(size int) ([]byte, error) {
		if lent, err := loan.Room(size); lent != nil || err != nil || s.room == nil {
			return lent, err
		}
		return s.room(size), nil
	}
	if err := cursor.Range(ctx, s.Shard, s.From, s.To); err != nil {
		return err
	}
	for damaged := int64(0); ; {
		var payload []byte
		var err error
		place := cursor.Position()
		if s.Want == nil || s.Want(place.Record) {
			payload, err = cursor.Next()
		} else if err = cursor.Skip(); err == nil {
			continue
		}
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			s.tally.add(cursor.Position().Record-s.From-damaged, cursor.Checksum())
			return nil
		case s.Tolerant && cursor.Recover():
			damaged++
		case s.Tolerant && place.Record == s.To-1 && frame.IsDamage(err):
			return visit(Record{Place: place, Damage: err})
		default:
			return err
		}
		if err := visit(Record{place, payload, err}); err != nil {
			return err
		}
	}
}

// UnlessStopped returns any error but fs.SkipAll, with which a visitor ends a walk early.
func UnlessStopped(err error) error {
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

// Until visits a shard's first records, as a Tolerant span gives them, until enough returns true or the shard ends.
func Until(ctx context.Context, s *shard.Shard, enough func(Record) bool) error {
	return UnlessStopped(Span{Shard: s, To: shard.End, Tolerant: true}.Walk(ctx, func(r Record) error {
		if enough(r) {
			return fs.SkipAll
		}
		return nil
	}))
}

// Picks is the records of a shard that have the given numbers, which must rise.
type Picks struct {
	Shard   *shard.Shard
	Numbers []int64
	// Tolerant passes on a damaged payload as that record's Damage.
	Tolerant bool
}

// Walk implements Source. It seeks where the shard allows that, and otherwise makes one pass.
func (p Picks) Walk(ctx context.Context, visit func(Record) error) (err error) {
	const near = 1000 // Passing this many records is quicker than loading an index.
	if len(p.Numbers) == 0 {
		return nil
	}
	cursor := cursors.Get().(*shard.Cursor)
	defer release(cursor)
	seek := p.Numbers[len(p.Numbers)-1] >= max(near, int64(len(p.Numbers)))
	if seek {
		seek, err = p.Shard.Seekable(ctx)
	}
	if err == nil && !seek {
		err = cursor.Start(ctx, p.Shard)
	}
	for i := 0; i < len(p.Numbers) && err == nil; i++ {
		n := p.Numbers[i]
		if seek && (i == 0 || n != p.Numbers[i-1]+1) {
			err = cursor.Range(ctx, p.Shard, n, n+neighbours(p.Numbers[i:]))
		}
		for err == nil && cursor.Position().Record < n {
			err = cursor.Skip()
		}
		r := Record{Place: cursor.Position()}
		if err == nil {
			r.Payload, r.Damage = cursor.Next()
		}
		if r.Damage != nil && (!p.Tolerant || !cursor.Recover()) {
			err = r.Damage
		}
		if errors.Is(err, io.EOF) {
			return problem.InFilef(p.Shard.Path, "record %d was asked for, and it has %d", n, cursor.Position().Record)
		} else if err == nil {
			err = visit(r)
		}
	}
	return err
}

// neighbours returns how many of the numbers follow the first without a gap, itself included.
func neighbours(numbers []int64) (count int64) {
	for count < int64(len(numbers)) && numbers[count] == numbers[0]+count {
		count++
	}
	return count
}
