package record

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/tfshard/tfshard/internal/records/frame"
)

// blockSize is the least that a block holds. A reader that wants one record
// expands one block, so larger blocks trade its time for a better ratio.
const blockSize = 64 << 10

// mostPending is the largest payload that a Writer keeps room for, since many may be open at once.
const mostPending = 1 << 20

var errClosed = errors.New("the record writer is closed")

// Block is a point in a gzip or snappy file from which records can be read
// without the bytes before it.
type Block struct {
	First      Position
	FileOffset int64
}

// Writer frames and compresses records. Its first error sticks.
type Writer struct {
	compression Compression
	file        byteCounter
	out         io.Writer // The compressor, or the file.
	pending     []byte    // What out has not been given.
	position    Position
	blockStart  Position
	blocks      []Block
	checksum    uint64
	err         error
}

// NewWriter returns a Writer to w. Gzip is written as independent members and
// snappy as independent blocks, each starting at a record; zlib is one stream.
func NewWriter(w io.Writer, compression Compression) *Writer {
	buffered := blockSize
	if compression == None { // Its blocks go straight to w.
		buffered = 1
	}
	writer := &Writer{compression: compression, file: byteCounter{Writer: bufio.NewWriterSize(w, buffered)}}
	switch compression {
	case None:
		writer.out = &writer.file
	case Gzip:
		writer.out = gzip.NewWriter(&writer.file)
	case Zlib:
		writer.out = zlib.NewWriter(&writer.file)
	case Snappy:
		writer.out = &frame.SnappyWriter{Out: &writer.file}
	default:
		writer.err = fmt.Errorf("unknown %s", compression)
	}
	return writer
}

// Write adds one record. It does not keep the payload.
func (w *Writer) Write(payload []byte) error {
	if w.err != nil {
		return w.err
	}
	crc := frame.MaskedCRC(payload)
	if w.pending = frame.AppendHeader(w.pending, len(payload)); len(payload) <= mostPending || w.compression != None {
		w.pending = append(w.pending, payload...)
	} else if w.err = w.writeBlock(len(w.pending)); w.err == nil {
		_, w.err = w.out.Write(payload)
	}
	w.pending = binary.LittleEndian.AppendUint32(w.pending, crc)
	w.checksum += checksumTerm(w.position.Offset, crc)
	w.position.advance(int64(len(payload)))
	if size := len(w.pending); size >= blockSize && w.compression == None {
		w.err = w.writeBlock(size - size%blockSize) // The system takes aligned writes a third faster.
	} else if size >= blockSize {
		w.err = w.writeBlock(size)
	}
	return w.err
}

// writeBlock passes on the first size bytes of those pending.
func (w *Writer) writeBlock(size int) error {
	if w.compression == Gzip || w.compression == Snappy {
		w.blocks = append(w.blocks, Block{First: w.blockStart, FileOffset: w.file.count})
	}
	_, err := w.out.Write(w.pending[:size])
	if member, ok := w.out.(*gzip.Writer); ok && err == nil {
		err = member.Close()
		member.Reset(&w.file)
	}
	rest := w.pending[size:]
	if size > 2*mostPending {
		w.pending = nil
	}
	w.pending, w.blockStart = append(w.pending[:0], rest...), w.position
	return err
}

// Close ends the stream. It does not close the underlying writer.
func (w *Writer) Close() error {
	// Even with no records, a gzip file needs one member.
	if w.err == nil && (len(w.pending) > 0 || w.position.Record == 0) {
		w.err = w.writeBlock(len(w.pending))
	}
	if stream, ok := w.out.(*zlib.Writer); ok && w.err == nil {
		w.err = stream.Close()
	}
	if w.err == nil {
		w.err = w.file.Flush()
	}
	err := w.err
	if err == nil {
		w.err = errClosed
	}
	return err
}

// Position returns the place of the next record.
func (w *Writer) Position() Position { return w.position }

// Checksum covers the records written so far.
func (w *Writer) Checksum() uint64 { return w.checksum }

// Blocks returns the blocks of a gzip or snappy stream. They are complete after Close.
func (w *Writer) Blocks() []Block { return w.blocks }

// Size returns the file's length in bytes. It is complete after Close.
func (w *Writer) Size() int64 { return w.file.count }

type byteCounter struct {
	*bufio.Writer
	count int64
}

func (c *byteCounter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.count += int64(n)
	return n, err
}
