package check

import (
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

// toEnd is the limit of a stretch that takes the rest of its shard.
const toEnd = math.MaxInt64

// stretch is the records of a shard whose headers start from one offset up to a limit.
// As a fetch.Source it goes on past damage, and numbers its records from 0.
type stretch struct {
	verifier      *verifier
	shard         int
	from, limit   int64
	guessed       bool // No record is known to start at from.
	keepsPayloads bool // Otherwise records are only checked, in constant memory.
	checksIndex   bool

	start         int64 // The offset of the first record, or -1.
	walk          walk
	indexProblems problem.List
}

// walk is what the framing of one or more stretches showed.
type walk struct {
	End      record.Position
	Lost     bool // It ended while searching for a header.
	Ended    bool // Nothing more can be read.
	Damaged  bool
	Breaks   int   // Damaged headers. After one, the records' numbers are unknown.
	Records  int64 // Those that are sound.
	Checksum uint64
	Faults   problem.List
	Omitted  int64 // Faults that are counted and not listed.
}

// add extends the walk by the one that follows it. It keeps no faults.
func (w *walk) add(next *walk) {
	*w = walk{
		End: record.Position{Record: w.End.Record + next.End.Record, Offset: next.End.Offset}, Lost: next.Lost, Ended: next.Ended,
		Damaged: w.Damaged || next.Damaged, Breaks: w.Breaks + next.Breaks, Records: w.Records + next.Records, Checksum: w.Checksum + next.Checksum,
	}
}

var readers = sync.Pool{New: func() any { return new(record.Reader) }}

// Walk implements fetch.Source. Only cancellation makes it fail: all else is a fault of the shard.
func (s *stretch) Walk(ctx context.Context, visit func(fetch.Record) error) error {
	own := s.verifier.shards[s.shard]
	s.start, s.walk = -1, walk{Lost: s.guessed, Ended: true}
	if !own.Readable() {
		return nil
	}
	if file, err := own.Open(ctx); err != nil {
		s.addFault(err)
	} else {
		s.read(ctx, file, visit)
		_ = file.Close() // Nothing was written, so nothing can be lost.
	}
	if s.checksIndex {
		s.indexProblems = problem.Of(own.CheckIndex(ctx))
	}
	return ctx.Err()
}

func (s *stretch) read(ctx context.Context, file store.File, visit func(fetch.Record) error) {
	reader, w := readers.Get().(*record.Reader), &s.walk
	defer readers.Put(reader)
	fileio.Expect(ctx, file, s.from, s.limit)
	size := s.verifier.shards[s.shard].Size
	loan := fetch.Borrow(ctx)
	defer loan.End()
	reader.Reset(io.NewSectionReader(file, s.from, size-s.from),
		record.ReaderOptions{MaxSize: s.verifier.Shards.MaxRecordSize, Start: record.Position{Offset: s.from}, Plain: s.from > 0, Room: loan.Room})
	for w.Ended = false; !w.Ended && reader.Position().Offset < s.limit; {
		if w.Lost {
			s.search(reader)
		} else if err := s.soundRecords(reader, visit); err != nil {
			s.recover(reader, io.NewSectionReader(file, 0, size), err)
		}
	}
	w.End, w.Checksum = reader.Position(), reader.Checksum()
}

func (s *stretch) search(reader *record.Reader) {
	found, err := reader.Search(s.limit)
	if err != nil {
		s.addFault(err)
	}
	s.walk.Lost, s.walk.Ended = !found, !found && reader.Position().Offset < s.limit
}

// soundRecords is the hot loop. It reads up to the limit or the first error.
func (s *stretch) soundRecords(reader *record.Reader, visit func(fetch.Record) error) (err error) {
	first := reader.Position()
	if s.start < 0 {
		s.start = first.Offset
	}
	for limit := s.limit; err == nil && reader.Position().Offset < limit; {
		if !s.keepsPayloads {
			err = reader.Check()
			continue
		}
		next := fetch.Record{Place: reader.Position()}
		if s.walk.Breaks > 0 {
			next.Place.Record = problem.Unknown
		}
		if next.Payload, err = reader.Next(); err == nil {
			err = visit(next)
		}
	}
	s.walk.Records += reader.Position().Record - first.Record
	return err
}

// recover notes an error, and prepares to go on behind it if that is possible.
func (s *stretch) recover(reader *record.Reader, file *io.SectionReader, err error) {
	w := &s.walk
	if w.Ended = errors.Is(err, io.EOF); w.Ended {
		return
	}
	if reader.Recover() {
		s.addFault(err)
		return
	}
	if reader.Position().Offset == 0 && frame.IsDamage(err) {
		if other := identify(file); other != nil {
			s.addFault(other)
			w.Ended = true
			return
		}
	}
	s.addFault(err)
	w.Breaks, w.Lost, w.Ended = w.Breaks+1, true, !frame.CanSearch(err)
}

func (s *stretch) addFault(err error) {
	s.walk.Damaged = true
	if len(s.walk.Faults) > 0 && int64(len(s.walk.Faults)) >= s.verifier.room.Load() {
		s.walk.Omitted++
		return
	}
	fault := problem.InFile(s.verifier.shards[s.shard].Path, err)
	if s.walk.Breaks > 0 {
		fault.Record = problem.Unknown
	}
	s.walk.Faults = append(s.walk.Faults, fault)
}
