package handles

import (
	"context"

	"github.com/tfshard/tfshard/store"
)

// Held keeps one goroutine's handles, so that files read at random stay open. The zero value is ready.
type Held struct {
	files map[Opener]store.File
}

// Get returns a handle that lasts until Close, even if ctx ends.
func (h *Held) Get(ctx context.Context, opener Opener) (store.File, error) {
	if file := h.files[opener]; file != nil {
		return file, nil
	}
	file, err := Open(context.WithoutCancel(ctx), opener)
	if err != nil {
		return nil, err
	}
	if h.files == nil {
		h.files = map[Opener]store.File{}
	}
	h.files[opener] = file
	return file, nil
}

// Close closes every handle. It can be used again.
func (h *Held) Close() {
	for _, file := range h.files {
		_ = file.Close()
	}
	clear(h.files)
}
