package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/codec/inflate"
	"github.com/tfshard/tfshard/internal/records/frame"
)

// Compression is one of the forms that TensorFlow reads.
type Compression uint8

// The zero Compression is None.
const (
	None Compression = iota
	Gzip
	Zlib
	Snappy
)

var compressionNames = []string{None: "none", Gzip: "gzip", Zlib: "zlib", Snappy: "snappy"}

func (c Compression) String() string {
	if int(c) >= len(compressionNames) {
		return fmt.Sprintf("compression %d", uint8(c))
	}
	return compressionNames[c]
}

// MarshalText returns the name that UnmarshalText reads.
func (c Compression) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads none, gzip, zlib or snappy, in any case.
func (c *Compression) UnmarshalText(text []byte) error {
	i := slices.Index(compressionNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("unknown compression %q: choose none, gzip, zlib or snappy", text)
	}
	*c = Compression(i)
	return nil
}

// detect finds the compression from a stream's first bytes. Plain comes first,
// because a record's length can look like any magic number. What fits no form
// is read as plain, and fails there.
func detect(head []byte) Compression {
	whole := len(head) >= frame.HeaderSize
	switch {
	case whole && frame.SoundHeader(head):
		return None
	case frame.StartsGzip(head):
		return Gzip
	case frame.StartsZlib(head):
		return Zlib
	case whole && frame.StartsSnappyBlock(head):
		return Snappy
	default:
		return None
	}
}

// decompressor yields the uncompressed stream. It keeps its memory from one stream to the next.
type decompressor struct {
	compression Compression
	source      compressedSource
	buffered    *bufio.Reader
	inflate     *inflate.Reader
	snappy      frame.SnappyReader
	current     io.Reader
}

// reset starts on a stream whose first bytes, head, were already taken from rest.
func (d *decompressor) reset(head []byte, rest io.Reader, compression Compression, maxSize int64) {
	d.compression, d.source.rest, d.source.failure = compression, rest, nil
	d.source.head.Reset()
	d.source.head.Write(head)
	if compression == Snappy {
		if d.buffered == nil {
			d.buffered = bufio.NewReaderSize(nil, 64<<10)
		}
		d.buffered.Reset(&d.source)
		d.snappy.Reset(d.buffered, maxSize)
		d.current = &d.snappy
		return
	}
	if d.inflate == nil {
		d.inflate = new(inflate.Reader)
	}
	d.inflate.Reset(&d.source, compression == Gzip)
	d.current = d.inflate
}

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.current.Read(p)
	return n, d.explain(err)
}

// explain tells a damaged stream from a cut one and from failed I/O.
func (d *decompressor) explain(err error) error {
	switch {
	case err != nil && d.source.failure != nil:
		return d.source.failure
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, frame.ErrTooLarge):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w inside its %s stream", frame.ErrTruncated, d.compression)
	default:
		return fmt.Errorf("%w (%s): %w", frame.ErrCompression, d.compression, err)
	}
}

// compressedSource remembers a failed read, which a decompressor would pass on as if it were damage.
type compressedSource struct {
	head    bytes.Buffer
	rest    io.Reader
	failure error
}

func (s *compressedSource) Read(p []byte) (int, error) {
	if s.head.Len() > 0 {
		return s.head.Read(p)
	}
	n, err := s.rest.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}
