package pool

import "sync"

// FreeList keeps values for reuse. Unlike sync.Pool it survives garbage
// collections, which suits the few large buffers of a pipeline. The zero value is ready.
type FreeList[T any] struct {
	mutex sync.Mutex
	free  []*T
}

// Get returns the value put last, or a new one.
func (l *FreeList[T]) Get() *T {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.free) == 0 {
		return new(T)
	}
	value := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	return value
}

// Put hands a value back. The caller must not use it again.
func (l *FreeList[T]) Put(value *T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.free = append(l.free, value)
}
