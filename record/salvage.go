package record

import (
	"cmp"
	"errors"
	"io"
)

// Loss is a stretch of a damaged file that gave no record.
type Loss struct {
	// Start and End count the bytes of the file if Compressed is set. Otherwise
	// they count uncompressed bytes, as far as those could be had.
	Start, End int64
	Compressed bool
	Err        error // The first fault in it.
}

// Salvage takes what it can from a damaged file, in time that is linear in its size.
type Salvage struct {
	File io.ReaderAt
	Size int64
	// MaxSize gives up longer payloads. The default is DefaultMaxSize.
	MaxSize int64
}

// Run passes to keep, in order, each payload that it finds with both checksums
// sound, and to lose each stretch between them. A payload is valid until keep
// returns. The error is that of a read, or of keep.
func (s Salvage) Run(compression Compression, keep func(payload []byte) error, lose func(Loss)) error {
	records := &sieve{maxSize: sizeLimit(s.MaxSize), keep: keep, lose: lose}
	var err error
	if compression == None {
		_, err = io.CopyBuffer(records, io.NewSectionReader(s.File, 0, s.Size), make([]byte, min(s.Size+1, windowSize)))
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
func (s Salvage) Compression(guess Compression) (Compression, error) {
	const trialSize = 4 << 20
	reader := NewReader(io.NewSectionReader(s.File, 0, s.Size), ReaderOptions{})
	_, err := reader.header()
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, ErrTooLarge) || reader.Compression() == Gzip {
		return reader.Compression(), nil
	}
	s.Size = min(s.Size, trialSize)
	best, most := cmp.Or(guess, reader.Compression()), 0
	for _, compression := range []Compression{best, None, Gzip, Zlib, Snappy} {
		kept := 0
		count := func(payload []byte) error { kept += len(payload) + Overhead; return nil }
		if err := s.Run(compression, count, func(Loss) {}); err != nil {
			return None, err
		}
		if kept > most {
			best, most = compression, kept
		}
	}
	return best, nil
}
