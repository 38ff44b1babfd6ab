package salvage

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/record"
)

// mender expands all that it can of a damaged compressed file.
//
// The file is a series of units: gzip members, zlib streams or snappy blocks. The
// mender first finds the next unit that is sound, and then rescues what it can of
// the bytes before it. So no byte is expanded twice, and no record comes twice.
type mender struct {
	compression record.Compression
	size        int64
	maxSize     int64
	out         io.Writer
	lose        func(Loss)

	file        *pagedFile
	section     io.SectionReader
	in          *bufio.Reader // Of section.
	trialBudget int64         // How many more bytes failed trials may read.
	writeErr    error

	gzip        gzip.Reader
	zlib, flate io.ReadCloser
	snappy      frame.SnappyReader
	buffer      []byte
}

func newMender(s File, compression record.Compression, out io.Writer, lose func(Loss)) *mender {
	return &mender{
		compression: compression, size: s.Size, maxSize: frame.SizeLimit(s.MaxSize), out: out, lose: lose,
		file: &pagedFile{file: s.Content, size: s.Size}, in: bufio.NewReader(nil), trialBudget: 4*s.Size + 1<<20, buffer: make([]byte, 32<<10),
	}
}

func (m *mender) err() error { return errors.Join(m.file.err, m.writeErr) }

func (m *mender) run() error {
	for offset := int64(0); offset < m.size && m.err() == nil; {
		start, end := m.nextSoundUnit(offset)
		if start > offset && m.compression == record.Snappy {
			m.rescueSnappy(offset, start)
		} else if start > offset {
			m.rescueDeflate(offset, start)
		}
		if end > start {
			_, _ = m.expandUnit(start, end, m) // It has just been tried.
		}
		offset = end
	}
	return m.err()
}

// Write passes expanded bytes on. It remembers a failed write, so that it is not taken for damage.
func (m *mender) Write(p []byte) (int, error) {
	if m.writeErr == nil {
		_, m.writeErr = m.out.Write(p)
	}
	return len(p), m.writeErr
}

// nextSoundUnit finds the first unit that expands without error. If there is none, start and end are the file's size.
func (m *mender) nextSoundUnit(from int64) (start, end int64) {
	for start = from; start < m.size && m.file.err == nil; start++ {
		if !m.startsUnit(start) {
			continue
		}
		_, err := m.expandUnit(start, m.size, io.Discard)
		// A snappy block has no checksum, so one that swallowed a part of the next could pass.
		if end = m.reached(); err == nil && (m.compression != record.Snappy || end == m.size || m.startsUnit(end)) {
			return start, end
		}
		if m.trialBudget -= end - start; m.trialBudget < 0 {
			start = max(start, end-1)
		}
	}
	return m.size, m.size
}

func (m *mender) startsUnit(offset int64) bool {
	switch head := m.file.peek(offset); m.compression {
	case record.Gzip:
		return frame.StartsGzip(head)
	case record.Zlib:
		return frame.StartsZlib(head)
	default:
		return frame.StartsSnappyBlock(head) && offset+frame.SnappyPrefixSize+int64(binary.BigEndian.Uint32(head)) <= m.size
	}
}

func (m *mender) seek(start, end int64) {
	m.section = *io.NewSectionReader(m.file, 0, end)
	_, _ = m.section.Seek(start, io.SeekStart)
	m.in.Reset(&m.section)
}

// reached returns the offset of the first byte that has not been consumed.
func (m *mender) reached() int64 {
	offset, _ := m.section.Seek(0, io.SeekCurrent)
	return offset - int64(m.in.Buffered())
}

func (m *mender) expandUnit(start, end int64, out io.Writer) (written int64, err error) {
	m.seek(start, end)
	switch m.compression {
	case record.Gzip:
		if err := m.gzip.Reset(m.in); err != nil {
			return 0, err
		}
		m.gzip.Multistream(false)
		return m.pour(out, &m.gzip)
	case record.Zlib:
		if m.zlib == nil {
			m.zlib, err = zlib.NewReader(m.in)
		} else {
			err = m.zlib.(zlib.Resetter).Reset(m.in, nil)
		}
		if err != nil {
			return 0, err
		}
		return m.pour(out, m.zlib)
	default:
		m.snappy.Reset(m.in, m.maxSize)
		if err := m.snappy.NextBlock(); err != nil {
			return 0, err
		}
		n, err := out.Write(m.snappy.Unread)
		return int64(n), err
	}
}

// pour copies through Read and never WriteTo, since only Read returns the bytes that precede an error.
func (m *mender) pour(out io.Writer, from io.Reader) (int64, error) {
	return io.CopyBuffer(out, struct{ io.Reader }{from}, m.buffer)
}

func (m *mender) damage(cause error) error {
	if errors.Is(cause, io.ErrUnexpectedEOF) && m.reached() == m.size {
		return frame.ErrTruncated
	}
	return fmt.Errorf("%w (%s)", frame.ErrCompression, m.compression)
}

// rescueSnappy expands the start of each damaged block, as far as it goes.
func (m *mender) rescueSnappy(start, end int64) {
	m.lose(Loss{Start: start, End: end, Compressed: true, Err: m.damage(nil)})
	for offset := start; offset+frame.SnappyPrefixSize < end && m.err() == nil; {
		head, size := m.file.peek(offset), end-offset-frame.SnappyPrefixSize
		expanded, err := s2.DecodedLen(head[frame.SnappyPrefixSize:])
		if err != nil {
			return
		}
		if frame.StartsSnappyBlock(head) {
			size = min(size, int64(binary.BigEndian.Uint32(head)))
		}
		// A length that is merely claimed is never allocated.
		if int64(expanded) > min(m.maxSize, frame.MaxSnappyRatio*size)+frame.SnappyWriteSize {
			return
		}
		// The zeros behind a cut block complete its last literal.
		block, into := make([]byte, s2.MaxEncodedLen(expanded)+expanded/6), make([]byte, expanded)
		_, _ = m.file.ReadAt(block[:min(size, int64(len(block)))], offset+frame.SnappyPrefixSize)
		_, _ = s2.Decode(into, block) // It fills into up to the fault, and the records' checksums judge that.
		_, _ = m.Write(into)
		if offset += frame.SnappyPrefixSize + size; !frame.StartsSnappyBlock(m.file.peek(offset)) {
			return
		}
	}
}
