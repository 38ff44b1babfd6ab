package reshard

import (
	"context"
	"errors"
	"io"

	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// A stream returns a payload that is valid until its next call, or io.EOF.
type stream func() ([]byte, error)

// reader gives the records of several shards, end to end.
type reader struct {
	shard.Cursor
	ctx     context.Context
	waiting []*shard.Shard
	started bool // The cursor is within a shard.
}

func (r *reader) next() ([]byte, error) {
	for {
		if !r.started {
			if err := r.turn(); err != nil {
				return nil, err
			}
		}
		if payload, err := r.Next(); err == nil || !errors.Is(err, io.EOF) {
			return payload, err
		}
		r.started = false
	}
}

// turn goes on to the next shard.
func (r *reader) turn() error {
	if len(r.waiting) == 0 {
		return io.EOF
	}
	next := r.waiting[0]
	r.waiting, r.started = r.waiting[1:], true
	return r.Start(r.ctx, next)
}

// pass starts the first shard at record n. With verify, the shard's end can still be compared with its checksum.
func (r *reader) pass(n int64, verify bool) error {
	step := r.Skip
	if verify {
		step = r.Check
	}
	err := r.turn()
	for ; n > 0 && err == nil; n-- {
		err = step()
	}
	return err
}

// end checks that the input ends where its count said.
func (r *reader) end() error {
	if _, err := r.next(); err == nil {
		return shard.ErrChanged
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func compressionOf(ctx context.Context, s *shard.Shard) (record.Compression, error) {
	var cursor shard.Cursor
	defer cursor.Close()
	err := cursor.Start(ctx, s)
	if err == nil {
		err = cursor.Skip()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cursor.Compression(), err
}
