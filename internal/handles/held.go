package handles

import (
	"context"

	"github.com/tfshard/tfshard/store"
)

// Table keeps one goroutine's handles, so that files read at random stay open. The zero value is ready.
type Table struct {
	Size  int // Unused.
	files map[Opener]store.File
}

// Get returns a handle that lasts until Close.
func (t *Table) Get(ctx context.Context, opener Opener, _ ...int) (store.File, error) {
	if file := t.files[opener]; file != nil {
		return file, nil
	}
	file, err := Open(ctx, opener)
	if err != nil {
		return nil, err
	}
	if t.files == nil {
		t.files = map[Opener]store.File{}
	}
	t.files[opener] = file
	return file, nil
}

// Close closes every handle. The Table can be used again.
func (t *Table) Close() {
	for _, file := range t.files {
		_ = file.Close()
	}
	clear(t.files)
}
