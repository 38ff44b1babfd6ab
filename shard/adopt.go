package shard

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

// Adopt verifies another writer's shard, stages its index, and returns its entry
// for a manifest in the shard's own folder. The file itself is left alone.
func (s Stage) Adopt(ctx context.Context, shard *Shard) (entry Entry, err error) {
	name := store.Base(shard.Path)
	err = writeText(ctx, s.files, store.Join(s.folder, indexFiles(name, record.None)[0]), func(text io.Writer) (err error) {
		entry, err = shard.list(ctx, text)
		return err
	})
	if names := indexFiles(name, entry.Compression); err == nil && len(names) > 1 {
		err = store.WriteFile(ctx, s.files, store.Join(s.folder, names[1]), nil) // One stream has no blocks to start from.
	}
	return entry, err
}

// WriteIndex verifies the shard and writes its index, in DALI's format, to path. It returns the shard's entry.
func (s *Shard) WriteIndex(ctx context.Context, path string) (entry Entry, err error) {
	err = s.replaceText(ctx, path, func(text io.Writer) (err error) {
		entry, err = s.list(ctx, text)
		return err
	})
	return entry, err
}

// RestoreIndex makes anew the index files that tfshard's manifest describes.
func (s *Shard) RestoreIndex(ctx context.Context) error {
	folder, names := store.Dir(s.Path), indexFiles(s.Entry.Name, s.Entry.Compression)
	_, err := s.WriteIndex(ctx, store.Join(folder, names[0]))
	if err == nil && len(names) > 1 {
		err = s.replaceText(ctx, store.Join(folder, names[1]), func(text io.Writer) error { return s.listBlocks(ctx, text) })
	}
	if err != nil {
		return err
	}
	return s.CheckIndex(ctx)
}

// list verifies every record, and writes a line for each.
func (s *Shard) list(ctx context.Context, text io.Writer) (Entry, error) {
	var cursor Cursor
	defer cursor.Close()
	var line []byte
	var crc uint32
	err := cursor.Start(ctx, s)
	for err == nil {
		start := cursor.Position().Offset
		if err = cursor.Check(); err == nil {
			line = appendIndexLine(line[:0], start, cursor.Position().Offset-start)
			crc = crc32.Update(crc, castagnoli, line)
			_, err = text.Write(line)
		}
	}
	if !errors.Is(err, io.EOF) {
		return Entry{}, err
	}
	return Entry{
		Name: store.Base(s.Path), Records: cursor.Position().Record, Bytes: s.Size, Compression: cursor.Compression(),
		Checksum: formatChecksum(cursor.reader.Checksum()), IndexChecksum: formatIndexChecksum(crc), Adopted: true,
	}, nil
}

// listBlocks finds where the blocks of a shard that tfshard wrote start, by compressing it again.
func (s *Shard) listBlocks(ctx context.Context, text io.Writer) error {
	if s.Entry.Adopted {
		return nil
	}
	var cursor Cursor
	defer cursor.Close()
	again := record.NewWriter(io.Discard, s.Entry.Compression)
	err := cursor.Start(ctx, s)
	for err == nil {
		var payload []byte
		if payload, err = cursor.Next(); err == nil {
			err = again.Write(payload)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if err := again.Close(); err != nil || again.Size() != s.Size {
		return problem.InFilef(s.Path, "another version of tfshard compressed it, so only `tfshard reshard` can restore its index")
	}
	_, err = text.Write(blockTable(again.Blocks()))
	return err
}

func (s *Shard) replaceText(ctx context.Context, path string, write func(io.Writer) error) error {
	files, temporary := s.options.Store, store.Join(store.Dir(path), "."+store.Base(path))
	err := files.MakeFolder(ctx, store.Dir(path))
	if err == nil {
		err = writeText(ctx, files, temporary, write)
	}
	if err == nil {
		err = files.Rename(ctx, temporary, path)
	}
	if err != nil {
		_ = files.Remove(ctx, temporary)
		return problem.InFile(path, err)
	}
	return files.SyncFolder(ctx, store.Dir(path))
}

func writeText(ctx context.Context, files store.Store, path string, write func(io.Writer) error) error {
	file, err := files.Create(ctx, path)
	if err != nil {
		return err
	}
	text := bufio.NewWriterSize(file, 64<<10)
	return store.Finish(file, cmp.Or(write(text), text.Flush()))
}

// Err lists what is known to be wrong without reading: bad shards, and those that
// were added to an adopted folder, which would otherwise silently go unread.
func (c *Catalog) Err() error {
	var problems problem.List
	for _, shard := range c.Shards {
		problems = append(problems, problem.Of(shard.Err)...)
	}
	adopted := func(s *Shard) bool { return s.Entry != nil && s.Entry.Adopted }
	if len(c.Unlisted) > 0 && slices.ContainsFunc(c.Shards, adopted) {
		problems = append(problems, problem.InFilef(c.Unlisted[0],
			"the manifest lacks %s of this folder: adopt them all with `tfshard index --overwrite`", human.Count(len(c.Unlisted), "shard")))
	}
	return problems.Err()
}
