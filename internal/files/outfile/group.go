package outfile

import (
	"io"
	"sync/atomic"
)

// Group makes many small files durable with one sync of their file system, where the system has such a call.
// The zero value is ready, and it is safe for concurrent use.
type Group struct{ pending atomic.Bool }

// Add leaves the sync of a file from Create to the Group. Any other writer keeps its own.
func (g *Group) Add(created io.Writer) {
	if canSyncAll && SkipSync(created) {
		g.pending.Store(true)
	}
}

// Sync makes the Group's closed files durable. They must all lie on the file system of the folder.
func (g *Group) Sync(folder string) error {
	if !g.pending.Load() {
		return nil
	}
	return syncAll(folder)
}
