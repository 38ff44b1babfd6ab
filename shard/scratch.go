package shard

import (
	"context"

	"github.com/tfshard/tfshard/store"
)

// Scratch returns the path of a temporary file, which goes when the stage does.
func (s Stage) Scratch(name string) string { return store.Join(s.folder, name+".scratch") }

// Rename gives a staged shard another name, for a writer that learns the number of shards last.
func (s Stage) Rename(ctx context.Context, entry *Entry, name string) error {
	before := filesOf(entry)
	entry.Name = name
	for i, path := range filesOf(entry) {
		if err := s.files.Rename(ctx, store.Join(s.folder, before[i]), store.Join(s.folder, path)); err != nil {
			return err
		}
	}
	return nil
}
