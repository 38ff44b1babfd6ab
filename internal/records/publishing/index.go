package publishing

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Adopt verifies another writer's shard, stages its index, and returns its entry
// for a manifest in the shard's own folder. The file itself is left alone.
func (s Stage) Adopt(ctx context.Context, from *shard.Shard) (entry shard.Entry, err error) {
	name := address.Base(from.Path)
	err = fileio.Write(ctx, s.files, address.Join(s.folder, setfile.IndexFiles(name, record.None)[0]), func(text io.Writer) (err error) {
		entry, err = listRecords(ctx, from, text)
		return err
	})
	if names := setfile.IndexFiles(name, entry.Compression); err == nil && len(names) > 1 {
		err = fileio.WriteFile(ctx, s.files, address.Join(s.folder, names[1]), nil) // One stream has no blocks to start from.
	}
	return entry, err
}

// WriteIndex verifies the shard and writes its index, in DALI's format, to path. It returns the shard's entry.
func WriteIndex(ctx context.Context, s *shard.Shard, path string) (entry shard.Entry, err error) {
	err = publishIndex(ctx, s.Store(), path, func(text io.Writer) (err error) {
		entry, err = listRecords(ctx, s, text)
		return err
	})
	return entry, err
}

// RestoreIndex rebuilds the index files that tfshard's manifest describes.
func RestoreIndex(ctx context.Context, s *shard.Shard) error {
	folder, names := address.Dir(s.Path), setfile.IndexFiles(s.Entry.Name, s.Entry.Compression)
	_, err := WriteIndex(ctx, s, address.Join(folder, names[0]))
	if err == nil && len(names) > 1 {
		err = publishIndex(ctx, s.Store(), address.Join(folder, names[1]), func(text io.Writer) error { return listBlocks(ctx, s, text) })
	}
	if err != nil {
		return err
	}
	return CheckRecordIndex(ctx, s)
}

// CheckRecordIndex is CheckIndex for all files but that of the entry points.
func CheckRecordIndex(ctx context.Context, s *shard.Shard) error {
	if err := s.CheckIndex(ctx); err != nil && problem.Of(err)[0].File != entrypoints.Path(s) {
		return err
	}
	return nil
}

// listRecords verifies every record, and writes a line for each.
func listRecords(ctx context.Context, s *shard.Shard, text io.Writer) (shard.Entry, error) {
	var cursor shard.Cursor
	defer cursor.Close()
	crc := new(setfile.CRC)
	lines := bufio.NewWriterSize(io.MultiWriter(text, crc), 64<<10)
	err := cursor.Start(ctx, s)
	for err == nil {
		start := cursor.Position().Offset
		if err = cursor.Check(); err == nil {
			_, err = lines.Write(setfile.AppendIndexLine(lines.AvailableBuffer(), start, cursor.Position().Offset-start))
		}
	}
	if errors.Is(err, io.EOF) {
		err = lines.Flush()
	}
	return shard.Entry{
		Name: address.Base(s.Path), Records: cursor.Position().Record, Bytes: s.Size, Compression: cursor.Compression(),
		Checksum: setfile.Checksum(cursor.Checksum()), IndexChecksum: crc.String(), Adopted: true,
	}, err
}

// listBlocks finds where the blocks of a shard that tfshard wrote start, by compressing it again.
func listBlocks(ctx context.Context, s *shard.Shard, text io.Writer) error {
	if s.Entry.Adopted {
		return nil
	}
	again := record.NewWriter(io.Discard, s.Entry.Compression)
	if err := (fetch.Span{Shard: s, To: shard.End}).Walk(ctx, func(r fetch.Record) error { return again.Write(r.Payload) }); err != nil {
		return err
	}
	if err := again.Close(); err != nil || again.Size() != s.Size {
		return problem.InFilef(s.Path, "another version of tfshard compressed it, so only {reshard.Run} can restore its index")
	}
	_, err := text.Write(blockTable(again.Blocks()))
	return err
}

func publishIndex(ctx context.Context, files store.Store, path string, content fileio.Content) error {
	err := files.MakeFolder(ctx, address.Dir(path))
	if err == nil {
		err = fileio.PublishVia(ctx, files, path, address.Join(address.Dir(path), "."+address.Base(path)), content)
	}
	if err != nil {
		return problem.InFile(path, err)
	}
	return nil
}
