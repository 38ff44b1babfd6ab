package check

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/fileio"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// toEnd is the limit of a stretch that takes the rest of its shard.
const toEnd = math.MaxInt64

// stretch is the records of a shard whose headers start from one offset up to a
// limit, and what a walk over them found. Its record numbers count from 0.
type stretch struct {
	shard       *shard.Shard
	from, limit int64
	guessed     bool // No record is known to start at from.
	maxSize     int64
	maxFaults   int64

	start    int64 // Of the first record, or -1.
	end      record.Position
	lost     bool // It ended in a search for a header.
	ended    bool // Nothing more can be read.
	breaks   int
	records  int64
	checksum record.Checksum
	faults   problem.List
	omitted  int64
}

// walk calls step for each record, and goes on past damage where it can.
func (s *stretch) walk(ctx context.Context, reader *record.Reader, step func() error) {
	s.start, s.lost = -1, s.guessed
	if s.ended = !s.shard.Readable(); s.ended {
		return
	}
	file, err := s.shard.Open(ctx)
	if err != nil {
		s.faults, s.ended = problem.Of(err), true
		return
	}
	defer file.Close()
	fileio.Expect(ctx, file, s.from, s.limit)
	source := io.NewSectionReader(cancellable{ctx, file}, s.from, s.shard.Size-s.from)
	reader.Reset(source, record.ReaderOptions{MaxSize: s.maxSize, Start: record.Position{Offset: s.from}, Plain: s.from > 0})
	for !s.ended && reader.Position().Offset < s.limit {
		if s.lost {
			s.search(reader)
		} else if err := s.run(reader, step); err != nil {
			s.recover(reader, file, err)
		}
	}
	s.end, s.checksum = reader.Position(), reader.Checksum()
}

func (s *stretch) search(reader *record.Reader) {
	found, err := reader.Search(s.limit)
	if err != nil {
		s.add(err)
	}
	s.lost, s.ended = !found, !found && reader.Position().Offset < s.limit
}

// run is the hot loop.
func (s *stretch) run(reader *record.Reader, step func() error) (err error) {
	if s.start < 0 {
		s.start = reader.Position().Offset
	}
	before := reader.Position().Record
	for limit := s.limit; err == nil && reader.Position().Offset < limit; {
		err = step()
	}
	s.records += reader.Position().Record - before
	return err
}

func (s *stretch) recover(reader *record.Reader, file io.ReaderAt, err error) {
	if s.ended = errors.Is(err, io.EOF); s.ended {
		return
	}
	if reader.Recover() {
		s.add(err)
		return
	}
	if reader.Position().Offset == 0 && record.IsDamage(err) {
		if other := identify(io.NewSectionReader(file, 0, s.shard.Size)); other != nil {
			s.faults, s.ended = problem.List{problem.InFile(s.shard.Path, other)}, true
			return
		}
	}
	s.add(err)
	s.breaks, s.lost, s.ended = s.breaks+1, true, !record.CanSearch(err)
}

func (s *stretch) add(err error) {
	if len(s.faults) > 0 && int64(len(s.faults)) >= s.maxFaults {
		s.omitted++
	} else {
		s.faults = append(s.faults, s.place(problem.InFile(s.shard.Path, err)))
	}
}

// place takes a record's number away if records of unknown count were lost before it.
func (s *stretch) place(fault *problem.Error) *problem.Error {
	if s.breaks > 0 {
		fault.Record = problem.Unknown
	}
	return fault
}

// cancellable is a file that stops being readable when its context ends.
type cancellable struct {
	ctx  context.Context
	file io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.ReadAt(p, offset)
}
