package publishing

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Stage is the hidden folder in which a set's shards are written before they
// are published. Any process that reaches the store can write to it.
type Stage struct {
	files  store.Store
	folder string
}

// StageOf returns the stage of the set in folder. It exists between Begin and the Draft's end.
func StageOf(files store.Store, folder string) Stage {
	return Stage{store.OrDefault(files), address.Join(folder, setfile.Stage)}
}

// Scratch returns the path of a temporary file, which is removed with the stage.
func (s Stage) Scratch(name string) string { return address.Join(s.folder, name+".scratch") }

// Write stages one shard and its index, with the records that fill passes to add. It works out their entry points.
func (s Stage) Write(ctx context.Context, name string, compression record.Compression, fill func(add func(payload []byte) error) error) (shard.Entry, error) {
	w, err := s.Create(ctx, name, compression)
	if err != nil {
		return shard.Entry{}, err
	}
	var finder entrypoints.Finder
	return w.Finish(fill(func(payload []byte) error { return w.Add(payload, finder.InRecord(payload)) }))
}

// KeyTable returns where the table of keys of a shard is staged.
func (s Stage) KeyTable(name string) (_ store.Store, path string) {
	return s.files, address.Join(s.folder, setfile.KeyTableFile(name))
}

// WriteKeyTable stages a shard's table of keys, which is published under Options.KeyTables.
func (s Stage) WriteKeyTable(ctx context.Context, name string, content fileio.Content) error {
	files, path := s.KeyTable(name)
	return fileio.Write(ctx, files, path, content)
}

// ShardWriter writes one shard and its index files.
type ShardWriter struct {
	entry   shard.Entry
	files   []io.WriteCloser // In the order of filesOf.
	records *record.Writer
	index   *bufio.Writer
	crc     setfile.CRC

	points      entrypoints.File
	writePoints func(file []byte) error
}

// Create starts a shard on the stage. The caller must call Finish.
func (s Stage) Create(ctx context.Context, name string, compression record.Compression) (*ShardWriter, error) {
	if !setfile.IsPlain(name) {
		return nil, fmt.Errorf("%q cannot name a shard", name)
	}
	w := &ShardWriter{entry: shard.Entry{Name: name, Compression: compression}}
	w.writePoints = func(file []byte) error {
		return fileio.WriteFile(ctx, s.files, address.Join(s.folder, setfile.EntryPointsFile(name)), file)
	}
	for _, path := range filesOf(&w.entry) {
		file, err := s.files.Create(ctx, address.Join(s.folder, path))
		if err != nil {
			return nil, w.close(err)
		}
		w.files = append(w.files, file)
	}
	w.records, w.index = record.NewWriter(w.files[0], compression), bufio.NewWriterSize(io.MultiWriter(w.files[1], &w.crc), 64<<10)
	return w, nil
}

// Add writes one record. Its image's entry points may be empty. It keeps neither's memory.
func (w *ShardWriter) Add(payload, entryPoints []byte) error {
	w.points.Add(entryPoints)
	line := setfile.AppendIndexLine(w.index.AvailableBuffer(), w.records.Position().Offset, int64(len(payload))+frame.Overhead)
	if _, err := w.index.Write(line); err != nil {
		return err
	}
	return w.records.Write(payload)
}

// Finish completes the files and returns the shard's entry. Given an error, it abandons them and returns that.
func (w *ShardWriter) Finish(err error) (shard.Entry, error) {
	if err == nil {
		err = errors.Join(w.records.Close(), w.index.Flush())
	}
	if err == nil && len(w.files) > 2 {
		_, err = io.MultiWriter(w.files[2], &w.crc).Write(blockTable(w.records.Blocks()))
	}
	if points := w.points.Bytes(); err == nil && points != nil {
		w.entry.EntryPointsChecksum, err = setfile.EntryPointsChecksum(points), w.writePoints(points)
	}
	w.entry.Records, w.entry.Bytes = w.records.Position().Record, w.records.Size()
	w.entry.Checksum, w.entry.IndexChecksum = setfile.Checksum(w.records.Checksum()), w.crc.String()
	return w.entry, w.close(err)
}

func (w *ShardWriter) close(err error) error {
	for _, file := range w.files {
		err = fileio.Finish(file, err)
	}
	return err
}

func blockTable(blocks []record.Block) (table []byte) {
	for _, block := range blocks {
		table = setfile.AppendIndexLine(table, block.First.Record, block.FileOffset)
	}
	return table
}

// filesOf returns the paths of a shard and then its index files, below their folder.
func filesOf(entry *shard.Entry) []string {
	files := append([]string{entry.Name}, setfile.IndexFiles(entry.Name, entry.Compression)...)
	if entry.EntryPointsChecksum != "" {
		files = append(files, setfile.EntryPointsFile(entry.Name))
	}
	return files
}
