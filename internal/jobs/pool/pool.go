// Package pool works on tasks in parallel and hands them back in order.
package pool

import (
	"context"
	"runtime"
	"sync"
)

// Workers returns n, or the number of cores if n is not positive. Each worker has
// memory of its own and no result depends on their number, so it has a ceiling.
func Workers(n int) int {
	cores := runtime.GOMAXPROCS(0)
	if n <= 0 {
		return cores
	}
	return min(n, max(cores, 256))
}

// Ordered describes three stages. A task is usually a pointer, and carries its
// own result and error from one stage to the next.
type Ordered[T any] struct {
	Workers int
	// Ahead bounds the tasks that are submitted but not yet consumed, and so
	// the memory. The default is twice Workers.
	Ahead int
	// Produce runs on a goroutine of its own. It must return once submit fails.
	Produce func(ctx context.Context, submit func(T) error) error
	// Work runs on Workers goroutines, numbered from 0.
	Work func(ctx context.Context, worker int, task T)
	// Consume runs on Run's goroutine, in the order of submission.
	Consume func(T) error
}

type slot[T any] struct {
	task T
	done chan struct{}
}

// Run returns once every goroutine has stopped. An error from Produce comes
// after the tasks submitted before it, so timing never changes the outcome.
func (o Ordered[T]) Run(ctx context.Context) error {
	if o.Ahead == 0 {
		o.Ahead = 2 * o.Workers
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	free, waiting, inOrder := make(chan *slot[T], o.Ahead), make(chan *slot[T], o.Ahead), make(chan *slot[T], o.Ahead)
	for range o.Ahead {
		free <- &slot[T]{done: make(chan struct{}, 1)}
	}
	var produceErr error
	running.Go(func() {
		defer close(waiting)
		defer close(inOrder)
		produceErr = o.Produce(ctx, func(task T) error {
			select {
			case next := <-free:
				next.task = task
				waiting <- next
				inOrder <- next
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	})
	for worker := range o.Workers {
		running.Go(func() {
			for next := range waiting {
				if ctx.Err() == nil {
					o.Work(ctx, worker, next.task)
				}
				next.done <- struct{}{}
				// With every core at work, the consumer would otherwise wait until the tasks run out.
				runtime.Gosched()
			}
		})
	}

	for next := range inOrder {
		<-next.done
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := o.Consume(next.task); err != nil {
			return err
		}
		free <- next
	}
	return produceErr
}

// Each calls work for every number below n, and returns the error of the
// lowest number that fails. A slow call does not hold up those after it.
func Each(ctx context.Context, workers, n int, work func(ctx context.Context, worker, i int) error) error {
	errs := make([]error, n)
	return Ordered[int]{
		Workers: min(workers, n),
		Ahead:   n,
		Produce: func(_ context.Context, submit func(int) error) (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = submit(i)
			}
			return err
		},
		Work:    func(ctx context.Context, worker, i int) { errs[i] = work(ctx, worker, i) },
		Consume: func(i int) error { return errs[i] },
	}.Run(ctx)
}
