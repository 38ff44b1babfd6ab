package check

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

const (
	sampleSize   = 4 << 20
	binaryAdvice = ", as when a file is copied as text; copy it again as binary, and in git mark it -text"
)

var (
	errAddedCR   = errors.New("its line ends were converted from LF to CRLF" + binaryAdvice)
	errRemovedCR = errors.New("its line ends were probably converted from CRLF to LF" + binaryAdvice)
)

// lineEndDamage returns an error if a shard, whose first bad record is at offset, was treated as text.
func lineEndDamage(ctx context.Context, s *shard.Shard, offset int64) error {
	file, err := s.Open(ctx)
	if err != nil {
		return nil
	}
	defer file.Close()
	reader := record.NewReader(io.NewSectionReader(file, 0, frame.Overhead), record.ReaderOptions{})
	_ = reader.Skip()
	if reader.Compression() != record.None {
		offset = 0
	}
	sample, _ := io.ReadAll(io.NewSectionReader(file, offset, sampleSize)) // If this fails, the faults are reported as they are.
	switch lf, crlf := bytes.Count(sample, []byte("\n")), bytes.Count(sample, []byte("\r\n")); {
	case crlf > 0 && crlf == lf && (lf >= 8 || isSound(bytes.ReplaceAll(sample, []byte("\r\n"), []byte("\n")))):
		return errAddedCR
	case crlf == 0 && reader.Compression() == record.None && lacksOnlyCRs(sample):
		return errRemovedCR
	default:
		return nil
	}
}

func isSound(file []byte) bool {
	reader := record.NewReader(bytes.NewReader(file), record.ReaderOptions{})
	err := reader.Check()
	for err == nil {
		err = reader.Check()
	}
	return errors.Is(err, io.EOF)
}

// lacksOnlyCRs reports whether the first record is short by bytes that each stood before an LF.
// One missing byte is proved by putting it back. For more, the evidence is many CRs with no LF after any.
func lacksOnlyCRs(sample []byte) bool {
	if found, _ := searchFrom(sample, 0).Search(1); !found {
		return false
	}
	claimed, next := int64(binary.LittleEndian.Uint64(sample))+frame.Overhead, searchFrom(sample, 1)
	size := int64(len(sample))
	found, _ := next.Search(claimed)
	if found {
		size = next.Position().Offset
	}
	if claimed-size == 1 && mendsWithOneCR(sample[:size]) {
		return true
	}
	return found && claimed-size <= 4+size/4096 && bytes.Count(sample, []byte("\r")) >= 1024
}

func searchFrom(sample []byte, offset int64) *record.Reader {
	return record.NewReader(bytes.NewReader(sample[offset:]), record.ReaderOptions{Plain: true, Start: record.Position{Offset: offset}})
}

func mendsWithOneCR(short []byte) bool {
	var reader record.Reader
	for i, budget := 0, 256<<20; i < len(short) && budget > 0; i++ {
		if short[i] != '\n' {
			continue
		}
		reader.Reset(io.MultiReader(bytes.NewReader(short[:i]), strings.NewReader("\r"), bytes.NewReader(short[i:])), record.ReaderOptions{})
		budget -= len(short)
		if reader.Check() == nil {
			return true
		}
	}
	return false
}
