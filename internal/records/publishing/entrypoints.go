package publishing

import (
	"bytes"
	"context"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// WriteEntryPoints gives a published shard its file of entry points, and sets their checksum in its entry, which
// the caller must then commit. It returns the file's path, unless that was in place or the records have no points.
func WriteEntryPoints(ctx context.Context, s *shard.Shard, entry *shard.Entry) (written []string, _ error) {
	old := entrypoints.Load(ctx, s)
	tiny := entry.Compression == record.None && entry.Bytes < entry.Records*entrypoints.SmallestRecord
	if tiny || old != nil && setfile.EntryPointsChecksum(old) == entry.EntryPointsChecksum {
		return nil, nil
	}
	var file entrypoints.File
	var finder entrypoints.Finder
	err := fetch.Span{Shard: s, To: shard.End}.Walk(ctx, func(r fetch.Record) error {
		file.Add(finder.InRecord(r.Payload))
		return nil
	})
	content := file.Bytes()
	if entry.EntryPointsChecksum = setfile.EntryPointsChecksum(content); err != nil || content == nil || bytes.Equal(old, content) {
		return nil, err
	}
	return []string{entrypoints.Path(s)}, publishIndex(ctx, s.Store(), entrypoints.Path(s), fileio.Bytes(content))
}

// ListEntryPoints commits the entries that WriteEntryPoints has changed. A shard that its folder's manifest no longer lists is left out.
func ListEntryPoints(ctx context.Context, files store.Store, folder string, entries []shard.Entry) error {
	draft, err := Begin(ctx, folder, Options{Overwrite: true, Store: files})
	if err != nil {
		return err
	}
	defer draft.Close()
	if draft.Previous == nil {
		return nil
	}
	manifest, err := parseManifest(draft.Previous.Encode())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if _, listed := manifest.Lookup(entry.Name); listed != nil && listed.Checksum == entry.Checksum {
			listed.EntryPointsChecksum = entry.EntryPointsChecksum
		}
	}
	return draft.Commit(ctx, manifest)
}
