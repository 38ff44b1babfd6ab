package fetch

import (
	"context"
	"io"
	"iter"

	"github.com/tfshard/tfshard/internal/jobs/pool"
)

// Parallel reads sources and works on their runs on all cores, and uses the results in order.
type Parallel[T any] struct {
	// Workers is how many sources are read, and how many runs worked on, at once. The default is the number of cores.
	Workers int
	// Ahead bounds the results that wait for an earlier source to end. The default is twice Workers.
	// Where results are small, a large value lets long compressed shards be read side by side.
	Ahead int
	// Work is called from several goroutines. It must not keep the run or its payloads.
	Work func(*Run) T
	// Consume is called on Run's goroutine.
	Consume func(T) error
}

// Run returns the first error in the sources' order, once every goroutine has stopped.
func (p Parallel[T]) Run(ctx context.Context, sources iter.Seq[Source]) error {
	workers := pool.Workers(p.Workers)
	idle := make(tokens, workers).fill()
	m := merge[T]{fetcher: &Fetcher{lends: true}, readers: workers, ahead: max(p.Ahead, 2*workers), reserved: workers + 1}
	m.process = func(run *Run, deliver func(T)) {
		<-idle
		m.running.Go(func() {
			value := p.Work(run)
			run.release()
			m.fetcher.runs.Put(run)
			idle <- struct{}{}
			deliver(value)
		})
	}
	m.start(ctx, sources)
	defer m.stop()
	for {
		value, err := m.next()
		if err == io.EOF { //nolint:errorlint // A source's error that wraps io.EOF is a failure.
			return nil
		} else if err != nil {
			return err
		}
		if err := p.Consume(value); err != nil {
			return err
		}
	}
}
