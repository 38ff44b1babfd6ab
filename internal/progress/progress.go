// Package progress counts finished work across goroutines.
package progress

import "sync"

// Func is told how much of a job is done. Calls never overlap, and should return quickly.
type Func = func(done, total int64)

// Counter adds up work for a Func, which may be nil.
type Counter struct {
	Report Func
	Total  int64

	mutex sync.Mutex
	done  int64
}

// Add reports that n more units are done.
func (c *Counter) Add(n int64) {
	if c.Report == nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.done += n
	c.Report(c.done, c.Total)
}

// Batch counts one goroutine's units, and reports them many at a time.
type Batch struct {
	counter *Counter
	pending int64
}

// Batch is for units that are too small to report one by one.
func (c *Counter) Batch() *Batch { return &Batch{counter: c} }

// AddOne counts one unit.
func (b *Batch) AddOne() {
	if b.pending++; b.pending == 1024 {
		b.Flush()
	}
}

// Flush reports the units that are counted.
func (b *Batch) Flush() {
	b.counter.Add(b.pending)
	b.pending = 0
}
