package fetch

import (
	"cmp"
	"context"
	"io"
	"iter"
	"sync"
)

// merge reads several sources at once, and returns one result for each run, in order.
//
// A run holds a token until its result has been used, which bounds the memory. All sources compete for the
// shared tokens. The source whose results are being returned also gets reserved ones, so later sources cannot starve it.
type merge[T any] struct {
	fetcher  *Fetcher
	readers  int // How many sources are read at once.
	ahead    int // The number of shared tokens.
	reserved int // The number of reserved tokens.
	// process makes a run's result and passes it to deliver, maybe from a goroutine in running.
	process func(run *Run, deliver func(T))

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	shared  tokens
	queue   chan *chain[T]
	current *result[T]
}

type tokens chan struct{}

func (t tokens) fill() tokens {
	for range cap(t) {
		t <- struct{}{}
	}
	return t
}

// chain is one source's results, as a linked list of channels: each result has the channel of the next.
type chain[T any] struct {
	first    chan *result[T]
	reserved tokens
}

type result[T any] struct {
	value T
	token tokens          // Where its token goes back to.
	next  chan *result[T] // Nil after the source's last run.
	err   error           // What ended the source.
}

func (m *merge[T]) start(ctx context.Context, sources iter.Seq[Source]) {
	m.ctx, m.cancel = context.WithCancel(ctx)
	m.shared, m.queue = make(tokens, m.ahead).fill(), make(chan *chain[T], m.ahead+m.readers)
	m.running.Go(func() {
		defer close(m.queue)
		readers, count := make(tokens, m.readers).fill(), 0
		for source := range sources {
			select {
			case <-readers:
			case <-m.ctx.Done():
			}
			if m.ctx.Err() != nil {
				return
			}
			c, number := &chain[T]{make(chan *result[T], 1), make(tokens, m.reserved)}, count
			count++
			m.queue <- c // It has room for every source that is being read or holds a shared token.
			m.running.Go(func() {
				m.read(number, source, c)
				readers <- struct{}{}
			})
		}
	})
}

func (m *merge[T]) read(number int, source Source, c *chain[T]) {
	var token tokens
	reserve := func() error {
		select {
		case <-m.shared:
			token = m.shared
		case <-c.reserved:
			token = c.reserved
		case <-m.ctx.Done():
		}
		return m.ctx.Err()
	}
	link := c.first
	m.fetcher.cut(m.ctx, number, source, reserve, func(run *Run, err error) {
		r, to := &result[T]{token: token, err: err}, link
		if !run.Last {
			r.next = make(chan *result[T], 1)
		}
		link = r.next
		m.process(run, func(value T) {
			r.value = value
			to <- r
		})
	})
}

// next returns the next result, or io.EOF. A source's error comes after its results, and must end the calls.
func (m *merge[T]) next() (value T, err error) {
	var link chan *result[T]
	if used := m.current; used != nil {
		if used.err != nil {
			return value, used.err
		}
		used.token <- struct{}{}
		link, m.current = used.next, nil
	}
	if link == nil {
		c, more := <-m.queue
		if !more {
			return value, cmp.Or(m.ctx.Err(), io.EOF)
		}
		c.reserved.fill()
		link = c.first
	}
	select {
	case m.current = <-link:
		return m.current.value, m.ctx.Err()
	case <-m.ctx.Done():
		return value, m.ctx.Err()
	}
}

// stop cancels all reading, and waits for every goroutine to end.
func (m *merge[T]) stop() {
	m.cancel()
	m.running.Wait()
}
