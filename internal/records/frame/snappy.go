package frame

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

// TensorFlow's Snappy is not the framed format. It is a series of raw blocks,
// each behind its compressed size as a big-endian uint32.
const (
	SnappyPrefixSize = 4
	// TensorFlow cannot read a block that expands beyond 256 KiB.
	SnappyWriteSize = 128 << 10
	// A three-byte copy gives at most 64 bytes.
	MaxSnappyRatio = 22
)

// plausibleSnappy reports whether a block of one size can expand to the other.
// Encoders add at most a sixth.
func plausibleSnappy(compressed, expanded uint64) bool {
	return expanded <= MaxSnappyRatio*compressed && compressed <= 32+expanded+expanded/6
}

// StartsSnappyBlock looks for two sizes that fit each other, then a literal.
func StartsSnappyBlock(head []byte) bool {
	expanded, n := binary.Uvarint(head[SnappyPrefixSize : SnappyPrefixSize+binary.MaxVarintLen32])
	return n > 0 && expanded > 0 && head[SnappyPrefixSize+n]&3 == 0 &&
		plausibleSnappy(uint64(binary.BigEndian.Uint32(head)), expanded)
}

// SnappyReader expands a series of blocks.
type SnappyReader struct {
	source     io.LimitedReader
	maxBlock   int64
	compressed bytes.Buffer
	block      []byte
	Unread     []byte
}

// Reset turns to another stream.
func (s *SnappyReader) Reset(source io.Reader, maxRecordSize int64) {
	s.source.R, s.Unread = source, nil
	s.maxBlock = maxRecordSize + min(1<<20, 1<<63-1-maxRecordSize) // A block may hold a record and its neighbours.
}

func (s *SnappyReader) Read(p []byte) (int, error) {
	for len(s.Unread) == 0 {
		if err := s.NextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.Unread)
	s.Unread = s.Unread[n:]
	return n, nil
}

// NextBlock expands the next block into Unread.
func (s *SnappyReader) NextBlock() error {
	s.compressed.Reset()
	if err := s.take(SnappyPrefixSize); err != nil {
		if s.compressed.Len() == 0 && errors.Is(err, io.ErrUnexpectedEOF) {
			return io.EOF
		}
		return err
	}
	size := int64(binary.BigEndian.Uint32(s.compressed.Next(SnappyPrefixSize)))
	if err := s.take(min(size, binary.MaxVarintLen32)); err != nil {
		return err
	}
	expanded, err := s2.DecodedLen(s.compressed.Bytes())
	if err != nil || !plausibleSnappy(uint64(size), uint64(expanded)) {
		return errors.New("a block's sizes do not fit each other")
	}
	if int64(expanded) > s.maxBlock {
		return fmt.Errorf("%w: a snappy block expands to %d bytes", ErrTooLarge, expanded)
	}
	if err := s.take(size - int64(s.compressed.Len())); err != nil {
		return err
	}
	s.block = slices.Grow(s.block[:0], expanded)
	s.Unread, err = s2.Decode(s.block[:expanded], s.compressed.Bytes())
	return err
}

// take appends n bytes to s.compressed, which grows only as they arrive.
func (s *SnappyReader) take(n int64) error {
	s.source.N = n
	if _, err := s.compressed.ReadFrom(&s.source); err != nil || s.source.N == 0 {
		return err
	}
	return io.ErrUnexpectedEOF
}

// SnappyWriter turns each Write into whole blocks.
type SnappyWriter struct {
	Out   io.Writer
	block []byte
}

func (s *SnappyWriter) Write(p []byte) (int, error) {
	if s.block == nil {
		s.block = make([]byte, SnappyPrefixSize+s2.MaxEncodedLen(SnappyWriteSize))
	}
	for piece := range slices.Chunk(p, SnappyWriteSize) {
		size := len(s2.EncodeSnappy(s.block[SnappyPrefixSize:], piece))
		binary.BigEndian.PutUint32(s.block, uint32(size))
		if _, err := s.Out.Write(s.block[:SnappyPrefixSize+size]); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
