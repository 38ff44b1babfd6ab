package check

import (
	"context"
	"io"
	"sync"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// leg is a stretch on its way through a worker.
type leg struct {
	*stretch
	account  *account
	indexErr error
}

// checkFraming needs no index to spread a plain shard over the cores. Each stretch
// but the first searches for a header and starts there. That is a guess, since a
// payload may hold framed records, and it counts only if the stretch before ends there.
func (v *verifier) checkFraming(ctx context.Context) error {
	return pool.Ordered[*leg]{
		Workers: v.Workers,
		Ahead:   64 * v.Workers, // One slow shard should not idle the other workers.
		Produce: v.cut,
		Work: func(ctx context.Context, _ int, l *leg) {
			if v.walk(ctx, l.stretch); l.from == 0 {
				l.indexErr = l.account.checkIndex(ctx)
			}
			v.done.Add(min(l.limit, l.shard.Size) - l.from)
		},
		Consume: func(l *leg) error {
			switch a := l.account; {
			case a.ended || a.next.Offset >= l.limit:
			case !l.guessed || a.lost || a.next.Offset == l.start:
				a.join(l.stretch)
			default:
				again := v.newStretch(a.Shard, a.next.Offset, l.limit)
				v.walk(ctx, again)
				a.join(again)
			}
			if l.account.note(l.indexErr); l.limit == toEnd {
				l.account.close(ctx, v.AllowEmpty)
			}
			return ctx.Err()
		},
	}.Run(ctx)
}

var readers = sync.Pool{New: func() any { return new(record.Reader) }}

func (v *verifier) walk(ctx context.Context, s *stretch) {
	reader := readers.Get().(*record.Reader)
	defer readers.Put(reader)
	s.maxFaults = v.room.Load()
	s.walk(ctx, reader, reader.Check)
}

func (v *verifier) newStretch(s *shard.Shard, from, limit int64) *stretch {
	return &stretch{shard: s, from: from, limit: limit, maxSize: v.Shards.MaxRecordSize, maxFaults: v.room.Load()}
}

func (v *verifier) cut(ctx context.Context, submit func(*leg) error) error {
	var reader record.Reader
	for _, a := range v.shards {
		count := int64(1)
		if a.Size >= 2*v.stretchSize && v.Workers > 1 && isPlain(ctx, &reader, a.Shard) {
			count = a.Size / v.stretchSize
		}
		for i := range count {
			s := v.newStretch(a.Shard, i*v.stretchSize, (i+1)*v.stretchSize)
			if s.guessed = i > 0; i == count-1 {
				s.limit = toEnd
			}
			if err := submit(&leg{stretch: s, account: a}); err != nil {
				return err
			}
		}
	}
	return nil
}

// isPlain reports whether a shard starts with a sound header. The walk reports any failure.
func isPlain(ctx context.Context, reader *record.Reader, s *shard.Shard) bool {
	file, err := s.Open(ctx)
	if err != nil {
		return false
	}
	defer file.Close()
	reader.Reset(io.NewSectionReader(file, 0, record.Overhead), record.ReaderOptions{Plain: true})
	found, _ := reader.Search(1)
	return found
}
