package shard

import (
	"context"

	"github.com/tfshard/tfshard/internal/address"
)

// Rename gives a staged shard another name, for a writer that learns the number of shards last.
func (s Stage) Rename(ctx context.Context, entry *Entry, name string) error {
	before := filesOf(entry)
	entry.Name = name
	for i, path := range filesOf(entry) {
		if err := s.files.Rename(ctx, address.Join(s.folder, before[i]), address.Join(s.folder, path)); err != nil {
			return err
		}
	}
	return nil
}
