package shard

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/fileio"
	"github.com/tfshard/tfshard/internal/frame"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/record"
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

// Write stages one shard and its index, with the records that fill passes to add.
func (s Stage) Write(ctx context.Context, name string, compression record.Compression, fill func(add func(payload []byte) error) error) (_ Entry, err error) {
	if !setfile.IsPlain(name) {
		return Entry{}, fmt.Errorf("%q cannot name a shard", name)
	}
	var files []io.WriteCloser
	defer func() {
		for _, file := range files {
			err = fileio.Finish(file, err)
		}
	}()
	for _, path := range filesOf(&Entry{Name: name, Compression: compression}) {
		file, err := s.files.Create(ctx, address.Join(s.folder, path))
		if err != nil {
			return Entry{}, err
		}
		files = append(files, file)
	}

	records, crc := record.NewWriter(files[0], compression), new(setfile.CRC)
	index := bufio.NewWriterSize(io.MultiWriter(files[1], crc), 64<<10)
	err = fill(func(payload []byte) error {
		line := setfile.AppendIndexLine(index.AvailableBuffer(), records.Position().Offset, int64(len(payload))+frame.Overhead)
		if _, err := index.Write(line); err != nil {
			return err
		}
		return records.Write(payload)
	})
	if err == nil {
		err = errors.Join(records.Close(), index.Flush())
	}
	if err == nil && len(files) > 2 {
		_, err = io.MultiWriter(files[2], crc).Write(blockTable(records.Blocks()))
	}
	return Entry{
		Name:          name,
		Records:       records.Position().Record,
		Bytes:         records.Size(),
		Compression:   compression,
		Checksum:      setfile.Checksum(records.Checksum()),
		IndexChecksum: crc.String(),
	}, err
}

func blockTable(blocks []record.Block) (table []byte) {
	for _, block := range blocks {
		table = setfile.AppendIndexLine(table, block.First.Record, block.FileOffset)
	}
	return table
}

// filesOf returns the paths of a shard and then its index files, below their folder.
func filesOf(entry *Entry) []string {
	return append([]string{entry.Name}, setfile.IndexFiles(entry.Name, entry.Compression)...)
}

// Scratch returns the path of a temporary file, which goes when the stage does.
func (s Stage) Scratch(name string) string { return address.Join(s.folder, name+".scratch") }
