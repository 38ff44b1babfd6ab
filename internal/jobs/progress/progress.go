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
