package record

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/problem"
)

// ReaderOptions adjust a Reader. The zero value reads a whole stream.
type ReaderOptions struct {
	// MaxSize refuses longer payloads. The default is 1 GiB.
	MaxSize int64
	// Start is the place of the first record, where the input begins partway
	// through a file: at any record of a plain one, or at a Block.
	Start Position
	// Plain says that the input is not compressed, whatever its first bytes look like.
	Plain bool
	// Room, if set, spares a copy to a caller that keeps payloads. It returns size bytes, at the start of
	// which Next puts a large payload, or else nil. Small payloads stay in the Reader's memory.
	Room func(size int) ([]byte, error)
}

// Reader reads records in order, and finds their compression from content.
// Its methods return io.EOF at a clean end, and otherwise a *problem.Error.
// An error sticks, but see Recover and Search. The zero Reader is ready for Reset.
type Reader struct {
	window       window
	decompressor decompressor
	compression  Compression
	detected     bool
	maxSize      int64
	room         func(size int) ([]byte, error)
	position     Position
	checksum     uint64
	err          error
	damagedSize  int // Of the payload whose checksum failed.
}

// NewReader returns a Reader of source.
func NewReader(source io.Reader, options ReaderOptions) *Reader {
	reader := new(Reader)
	reader.Reset(source, options)
	return reader
}

// Reset turns to another stream, and keeps the Reader's memory.
func (r *Reader) Reset(source io.Reader, options ReaderOptions) {
	r.window.reset(source)
	r.maxSize, r.room = frame.SizeLimit(options.MaxSize), options.Room
	r.compression, r.detected, r.position, r.checksum, r.err = None, options.Plain, options.Start, 0, nil
}

// Next returns the next payload, with both checksums verified. The slice is
// valid until the next call on r.
func (r *Reader) Next() ([]byte, error) {
	size, err := r.header()
	if err != nil {
		return nil, err
	}
	var payload []byte
	if size > r.window.len() && size >= largeRead && r.room != nil {
		payload, err = r.readIntoRoom(size)
	}
	if payload == nil && err == nil {
		if err = r.window.need(size + frame.FooterSize); err == nil {
			payload = r.window.unread()
			r.window.start += size
		}
	}
	if err != nil {
		return nil, r.fail(cut(err))
	}
	payload = payload[:size:size]
	if err := r.footer(size, frame.MaskedCRC(payload)); err != nil {
		return nil, err
	}
	return payload, nil
}

// readIntoRoom reads a payload into the caller's memory. It returns nil if the caller has none for it.
func (r *Reader) readIntoRoom(size int) (payload []byte, err error) {
	if size > mostDirect {
		err = r.window.need(size / trustedShare)
	}
	if err == nil {
		payload, err = r.room(size + frame.Overhead)
	}
	if payload == nil || err != nil {
		return nil, err
	}
	return payload, r.window.readInto(payload, size)
}

// Check verifies the next record as Next does, in constant memory however long it is.
func (r *Reader) Check() error {
	size, err := r.header()
	if err != nil {
		return err
	}
	var crc uint32
	err = r.window.pass(int64(size), func(piece []byte) { crc = crc32.Update(crc, frame.Castagnoli, piece) })
	if err == nil {
		err = r.window.need(frame.FooterSize)
	}
	if err != nil {
		return r.fail(cut(err))
	}
	return r.footer(size, frame.Mask(crc))
}

// Skip passes the next record without verifying its payload, which is left out
// of Checksum. It seeks if the source is plain and an io.Seeker.
func (r *Reader) Skip() error {
	size, err := r.header()
	if err != nil {
		return err
	}
	if err := r.window.skip(int64(size + frame.FooterSize)); err != nil {
		return r.fail(cut(err))
	}
	r.position.advance(int64(size))
	return nil
}

// Recover moves past a record whose payload checksum failed, since its
// framing still holds. After any other error it does nothing and returns false.
func (r *Reader) Recover() bool {
	if !errors.Is(r.err, frame.ErrPayloadChecksum) {
		return false
	}
	r.window.start += frame.FooterSize
	r.position.advance(int64(r.damagedSize))
	r.err = nil
	return true
}

// Position returns the place of the next record, or of the one that failed.
func (r *Reader) Position() Position { return r.position }

// Checksum covers the records verified since Reset.
func (r *Reader) Checksum() uint64 { return r.checksum }

// Compression is known once a record has been asked for.
func (r *Reader) Compression() Compression { return r.compression }

// header consumes a record's header and returns its payload's length.
func (r *Reader) header() (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if !r.detected {
		if err := r.detect(); err != nil {
			return 0, r.fail(err)
		}
	}
	if err := r.window.need(frame.HeaderSize); err != nil {
		if r.window.len() == 0 && errors.Is(err, io.EOF) {
			r.err = io.EOF
			return 0, io.EOF
		}
		return 0, r.fail(cut(err))
	}
	size, sound := binary.LittleEndian.Uint64(r.window.unread()), frame.SoundHeader(r.window.unread())
	switch {
	case !sound && r.position.Offset == 0:
		return 0, r.fail(frame.ErrNotRecords)
	case !sound:
		return 0, r.fail(frame.ErrLengthChecksum)
	case size > uint64(r.maxSize):
		return 0, r.fail(frame.TooLarge(size, r.maxSize))
	}
	r.window.start += frame.HeaderSize
	return int(size), nil
}

// footer consumes the stored CRC, which is in the window, and compares it with the payload's.
func (r *Reader) footer(size int, crc uint32) error {
	if binary.LittleEndian.Uint32(r.window.unread()) != crc {
		r.damagedSize = size
		return r.fail(frame.ErrPayloadChecksum)
	}
	r.window.start += frame.FooterSize
	r.checksum += checksumTerm(r.position.Offset, crc)
	r.position.advance(int64(size))
	return nil
}

// detect puts a decompressor between the source and the window if the first bytes call for one.
func (r *Reader) detect() error {
	r.detected = true
	if err := r.window.fill(frame.HeaderSize, shortRead); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if r.compression = detect(r.window.unread()); r.compression == None {
		return nil
	}
	r.decompressor.reset(r.window.unread(), r.window.source, r.compression, r.maxSize)
	r.window.reset(&r.decompressor)
	return nil
}

func (r *Reader) fail(cause error) error {
	r.err = &problem.Error{Record: r.position.Record, Offset: r.position.Offset, Err: cause}
	return r.err
}
