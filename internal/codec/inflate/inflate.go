// Package inflate decompresses a zlib stream (RFC 1950 and 1951) that is wholly
// in memory, straight into the caller's buffer. That spares the copies and the
// byte-wise reads of a streaming library, which is most of what a PNG costs.
// A [Reader] brings the same speed to compressed shards, which are read piece by piece.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

const (
	// History is how far back a match can reach.
	History = 32 << 10
	// Slack is the room that Fill needs after the last byte wanted: the longest
	// match, and the overshoot of a vector copy.
	Slack = 258 + 128
	// MaxRatio bounds the bytes that one byte of input can become.
	MaxRatio = 1032
)

var (
	errHeader   = errors.New("invalid zlib header")
	errBlock    = errors.New("invalid block of compressed data")
	errCode     = errors.New("invalid Huffman code in the compressed data")
	errDistance = errors.New("a match reaches back past the start of the data")
	errChecksum = errors.New("Adler-32 checksum mismatch")
)

// A Stream decompresses one input at a time, and never allocates.
type Stream struct {
	input bitReader
	state state
	bare  bool   // The blocks have no zlib header and checksum around them.
	final bool   // The current block is the last.
	left  int    // Bytes still to copy from a stored block.
	sum   uint32 // Adler-32 of the output so far.

	literals  huffman // Literals, match lengths and the end of a block.
	distances huffman
	fixed     bool // The two hold the fixed codes.
}

type state uint8

const (
	atStart state = iota
	betweenBlocks
	inStoredBlock
	inCodedBlock
	atEnd
)

// Reset starts on a new input. Bytes after the stream's end are ignored.
func (s *Stream) Reset(input []byte) {
	s.input, s.state, s.final, s.sum = bitReader{data: input}, atStart, false, 1
}

// Fill appends output to buffer[:n] and returns the new length. It stops with
// [io.EOF] at the end of a stream whose checksum is right, or with nil once
// Slack or fewer bytes are free. buffer[:n] must end with the earlier output,
// or the last History bytes of it. All of buffer[n:] may be overwritten.
func (s *Stream) Fill(buffer []byte, n int) (int, error) {
	start := n
	var err error
	for err == nil && s.state != atEnd && n < len(buffer)-Slack {
		switch s.state {
		case atStart:
			err = s.readStreamHeader()
		case betweenBlocks:
			err = s.readBlockHeader()
		case inStoredBlock:
			n, err = s.copyStored(buffer, n)
		default:
			n, err = s.decodeSymbols(buffer, n)
		}
	}
	if !s.bare {
		s.sum = updateAdler(s.sum, buffer[start:n])
	}
	if err == nil && s.state == atEnd {
		err = s.readChecksum()
	}
	if s.input.overrun() {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (s *Stream) readStreamHeader() error {
	const deflate, presetDictionary = 8, 0x20
	method, flags := s.input.read(8), s.input.read(8)
	if method&15 != deflate || method>>4 > 7 || flags&presetDictionary != 0 || (method<<8|flags)%31 != 0 {
		return errHeader
	}
	s.state = betweenBlocks
	return nil
}

func (s *Stream) readChecksum() error {
	s.input.align()
	if !s.bare && bits.ReverseBytes32(s.input.read(32)) != s.sum {
		return errChecksum
	}
	return io.EOF
}

func (s *Stream) readBlockHeader() error {
	s.final, s.state = s.input.read(1) == 1, inCodedBlock
	switch s.input.read(2) {
	case 0:
		s.input.align()
		size, complement := s.input.read(16), s.input.read(16)
		if size^complement != 0xffff {
			return errBlock
		}
		s.input.align()
		s.state, s.left = inStoredBlock, int(size)
		return nil
	case 1:
		s.useFixedCodes()
		return nil
	case 2:
		return s.readCodes()
	}
	return errBlock
}

func (s *Stream) endBlock() {
	if s.state = betweenBlocks; s.final {
		s.state = atEnd
	}
}

func (s *Stream) copyStored(buffer []byte, n int) (int, error) {
	in := &s.input
	if s.left > 0 && in.atEnd() {
		return n, io.ErrUnexpectedEOF
	}
	copied := copy(buffer[n:min(n+s.left, len(buffer))], in.data[min(in.next, len(in.data)):])
	in.next += copied
	if s.left -= copied; s.left == 0 {
		s.endBlock()
	}
	return n + copied, nil
}

// decodeSymbols runs until the block ends or the buffer is full. Where there is
// a vector kernel, this loop sees only the symbols that the kernel leaves.
func (s *Stream) decodeSymbols(buffer []byte, n int) (int, error) {
	in, limit := &s.input, len(buffer)-Slack
	for {
		if n = s.decodeCommonSymbols(buffer, n, limit); n >= limit {
			return n, nil
		}
		in.refill()
		e := s.literals.lookUp(in.bits)
		if e&isLiteral != 0 {
			if in.skip(e.width()); in.overrun() {
				return n, io.ErrUnexpectedEOF
			}
			binary.LittleEndian.PutUint16(buffer[n:], uint16(e.value()))
			n += int(e.detail())
			continue
		}
		if e&isRare != 0 {
			if e == invalid {
				return n, errCode
			}
			in.skip(e.width())
			s.endBlock()
			return n, nil
		}
		end := n + in.number(e)
		if e = s.distances.lookUp(in.bits); e == invalid {
			return n, errCode
		}
		from := n - in.number(e)
		if in.overrun() {
			return n, io.ErrUnexpectedEOF
		} else if from < 0 {
			return n, errDistance
		}
		for n < end { // A match that overlaps itself doubles with each copy.
			n += copy(buffer[n:end], buffer[from:n])
		}
	}
}
