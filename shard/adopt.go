package shard

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/fileio"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

// Adopt verifies another writer's shard, stages its index, and returns its entry
// for a manifest in the shard's own folder. The file itself is left alone.
func (s Stage) Adopt(ctx context.Context, from *Shard) (entry Entry, err error) {
	name := address.Base(from.Path)
	err = writeText(ctx, s.files, address.Join(s.folder, setfile.IndexFiles(name, record.None)[0]), func(text io.Writer) (err error) {
		entry, err = listRecords(ctx, from, text)
		return err
	})
	if names := setfile.IndexFiles(name, entry.Compression); err == nil && len(names) > 1 {
		err = fileio.WriteFile(ctx, s.files, address.Join(s.folder, names[1]), nil) // One stream has no blocks to start from.
	}
	return entry, err
}

// WriteIndex verifies the shard and writes its index, in DALI's format, to path. It returns the shard's entry.
func WriteIndex(ctx context.Context, s *Shard, path string) (entry Entry, err error) {
	err = replaceText(ctx, s.Store(), path, func(text io.Writer) (err error) {
		entry, err = listRecords(ctx, s, text)
		return err
	})
	return entry, err
}

// RestoreIndex makes anew the index files that tfshard's manifest describes.
func RestoreIndex(ctx context.Context, s *Shard) error {
	folder, names := address.Dir(s.Path), setfile.IndexFiles(s.Entry.Name, s.Entry.Compression)
	_, err := WriteIndex(ctx, s, address.Join(folder, names[0]))
	if err == nil && len(names) > 1 {
		err = replaceText(ctx, s.Store(), address.Join(folder, names[1]), func(text io.Writer) error { return listBlocks(ctx, s, text) })
	}
	if err != nil {
		return err
	}
	return s.CheckIndex(ctx)
}

// listRecords verifies every record, and writes a line for each.
func listRecords(ctx context.Context, s *Shard, text io.Writer) (Entry, error) {
	var cursor Cursor
	defer cursor.Close()
	var line []byte
	var crc setfile.CRC
	err := cursor.Start(ctx, s)
	for err == nil {
		start := cursor.Position().Offset
		if err = cursor.Check(); err == nil {
			line = setfile.AppendIndexLine(line[:0], start, cursor.Position().Offset-start)
			_, _ = crc.Write(line)
			_, err = text.Write(line)
		}
	}
	if !errors.Is(err, io.EOF) {
		return Entry{}, err
	}
	return Entry{
		Name: address.Base(s.Path), Records: cursor.Position().Record, Bytes: s.Size, Compression: cursor.Compression(),
		Checksum: setfile.Checksum(cursor.Checksum()), IndexChecksum: crc.String(), Adopted: true,
	}, nil
}

// listBlocks finds where the blocks of a shard that tfshard wrote start, by compressing it again.
func listBlocks(ctx context.Context, s *Shard, text io.Writer) error {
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

func replaceText(ctx context.Context, files store.Store, path string, write func(io.Writer) error) error {
	temporary := address.Join(address.Dir(path), "."+address.Base(path))
	err := files.MakeFolder(ctx, address.Dir(path))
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
	return files.SyncFolder(ctx, address.Dir(path))
}

func writeText(ctx context.Context, files store.Store, path string, write func(io.Writer) error) error {
	file, err := files.Create(ctx, path)
	if err != nil {
		return err
	}
	text := bufio.NewWriterSize(file, 64<<10)
	return fileio.Finish(file, cmp.Or(write(text), text.Flush()))
}
