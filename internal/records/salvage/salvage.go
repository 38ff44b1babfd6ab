// Package salvage finds the sound records in a damaged file.
package salvage

import (
	"cmp"
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/record"
)

// Loss is a stretch of a damaged file that gave no record.
type Loss struct {
	// Start and End count the bytes of the file if Compressed is set. Otherwise
	// they count uncompressed bytes, as far as those could be had.
	Start, End int64
	Compressed bool
	Err        error // The first fault in it.
}

// File is a damaged file. Salvaging it takes time that is linear in its size.
type File struct {
	Content io.ReaderAt
	Size    int64
	// MaxSize is the longest payload that is kept. The default is 1 GiB.
	MaxSize int64
}

// Run passes to keep, in order, each payload that it finds with both checksums
// sound, and to lose each stretch between them. A payload is valid until keep
// returns. The error is that of a read, or of keep.
func (s File) Run(compression record.Compression, keep func(payload []byte) error, lose func(Loss)) error {
	records := &sieve{maxSize: frame.SizeLimit(s.MaxSize), keep: keep, lose: lose}
	var err error
	if compression == record.None {
		_, err = io.CopyBuffer(records, io.NewSectionReader(s.Content, 0, s.Size), make([]byte, min(s.Size+1, 256<<10)))
	} else {
		err = newMender(s, compression, records, lose).run()
	}
	if err != nil {
		return err
	}
	return records.finish()
}

// Compression finds the file's compression. If its first bytes are damaged, that
// is the one which gives the most from its start, or else the guess.
func (s File) Compression(guess record.Compression) (record.Compression, error) {
	const trialSize = 4 << 20
	reader := record.NewReader(io.NewSectionReader(s.Content, 0, s.Size), record.ReaderOptions{})
	err := reader.Skip()
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, frame.ErrTooLarge) || reader.Compression() == record.Gzip {
		return reader.Compression(), nil
	}
	s.Size = min(s.Size, trialSize)
	best, most := cmp.Or(guess, reader.Compression()), 0
	for _, compression := range []record.Compression{best, record.None, record.Gzip, record.Zlib, record.Snappy} {
		kept := 0
		count := func(payload []byte) error { kept += len(payload) + frame.Overhead; return nil }
		if err := s.Run(compression, count, func(Loss) {}); err != nil {
			return record.None, err
		}
		if kept > most {
			best, most = compression, kept
		}
	}
	return best, nil
}
