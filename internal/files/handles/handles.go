// Package handles is the process's one table of files that are open for reading.
//
// All readers of a file share one descriptor. When the table is full, the file
// that was read longest ago is closed, and opened again at its next read.
package handles

import (
	"container/list"
	"context"
	"io/fs"
	"sync"

	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/store"
)

// Opener opens a file. Its value identifies that file, so it is usually a pointer.
type Opener interface {
	Open(ctx context.Context) (store.File, error)
}

// shared leaves three quarters of the process's limit to the rest of the program.
var shared = newTable(max(budget.Files()/4, 1))

type table struct {
	mutex   sync.Mutex
	changed sync.Cond // A read or an opening has ended.
	limit   int
	entries map[Opener]*entry
	open    list.List // Of entries, the most recently read first.
}

func newTable(limit int) *table {
	t := &table{limit: limit, entries: map[Opener]*entry{}}
	t.changed.L = &t.mutex
	return t
}

type entry struct {
	opener  Opener
	handles int           // That are not closed yet.
	reads   int           // In progress. They keep the file open.
	place   *list.Element // In table.open, from when the file is being opened.
	file    store.File
}

// Open returns a handle on a shared file, which is closed with its last handle.
// Reads fail once ctx has ended.
func Open(ctx context.Context, opener Opener) (store.File, error) { return shared.handle(ctx, opener) }

func (t *table) handle(ctx context.Context, opener Opener) (store.File, error) {
	t.mutex.Lock()
	e := t.entries[opener]
	if e == nil {
		e = &entry{opener: opener}
		t.entries[opener] = e
	}
	e.handles++
	t.mutex.Unlock()

	h := &handle{ctx, t, e}
	if err := t.startRead(ctx, e); err != nil {
		_ = h.Close()
		return nil, err
	}
	t.endRead(e)
	return h, nil
}

// startRead makes sure that e.file is open until endRead.
func (t *table) startRead(ctx context.Context, e *entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for e.file == nil {
		if e.place != nil || !t.makeRoom() {
			t.changed.Wait()
			continue
		}
		e.place = t.open.PushFront(e)
		t.mutex.Unlock()
		file, err := e.opener.Open(ctx)
		t.mutex.Lock()
		t.changed.Broadcast()
		if err != nil {
			t.closeFile(e)
			return err
		}
		e.file = file
	}
	e.reads++
	t.open.MoveToFront(e.place)
	return nil
}

func (t *table) endRead(e *entry) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if e.reads--; e.reads == 0 {
		t.changed.Broadcast()
	}
}

// makeRoom closes an idle file if the table is full, and reports whether there is room for another.
func (t *table) makeRoom() bool {
	for place := t.open.Back(); place != nil && t.open.Len() >= t.limit; place = place.Prev() {
		if e := place.Value.(*entry); e.file != nil && e.reads == 0 {
			t.closeFile(e)
			break
		}
	}
	return t.open.Len() < t.limit
}

func (t *table) closeFile(e *entry) {
	if e.file != nil {
		_ = e.file.Close() // Nothing was written, so nothing can be lost.
	}
	if e.place != nil {
		t.open.Remove(e.place)
	}
	e.file, e.place = nil, nil
}

// handle is one reader's use of a shared file. It must be closed exactly once.
type handle struct {
	ctx   context.Context
	table *table
	*entry
}

func (h *handle) ReadAt(p []byte, offset int64) (int, error) {
	if err := h.table.startRead(h.ctx, h.entry); err != nil {
		return 0, err
	}
	defer h.table.endRead(h.entry)
	return h.file.ReadAt(p, offset)
}

func (h *handle) Stat() (fs.FileInfo, error) {
	if err := h.table.startRead(h.ctx, h.entry); err != nil {
		return nil, err
	}
	defer h.table.endRead(h.entry)
	return h.file.Stat()
}

func (h *handle) Close() error {
	h.table.mutex.Lock()
	defer h.table.mutex.Unlock()
	if h.handles--; h.handles == 0 {
		h.table.closeFile(h.entry)
		delete(h.table.entries, h.opener)
	}
	return nil
}
