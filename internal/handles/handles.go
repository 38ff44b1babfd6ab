// Package handles keeps a bounded number of files open, for one goroutine.
package handles

import (
	"context"

	"github.com/tfshard/tfshard/store"
)

// Opener is something with a file. Its value identifies the file.
type Opener interface {
	Open(ctx context.Context) (store.File, error)
}

// Table holds files in numbered slots. The zero Table has one slot.
type Table struct {
	Size  int
	slots []slot
}

type slot struct {
	owner Opener
	file  store.File
}

// Get returns owner's file, which stays open until an owner whose number falls
// in the same slot is asked for. Owners should be numbered consecutively.
func (t *Table) Get(ctx context.Context, owner Opener, number int) (store.File, error) {
	if t.slots == nil {
		t.slots = make([]slot, max(t.Size, 1))
	}
	s := &t.slots[number%len(t.slots)]
	if s.owner != owner {
		s.close()
		file, err := owner.Open(ctx)
		if err != nil {
			return nil, err
		}
		*s = slot{owner, file}
	}
	return s.file, nil
}

// Close closes every file. The Table can be used again.
func (t *Table) Close() {
	for i := range t.slots {
		t.slots[i].close()
	}
}

func (s *slot) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing was written, so nothing can be lost.
	}
	*s = slot{}
}
