package tree

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/tfshard/tfshard/internal/files/outfile"
)

// maxSpooled is the largest member that is decompressed. No Example can hold more.
var maxSpooled int64 = 2 << 30

// spool replaces the archive's file with a temporary one that is not compressed,
// since samples are read in any order.
func (a *Archive) spool(ctx context.Context, head []byte, compressed io.Reader) error {
	stream, err := decompress(head, Buffered(compressed, a.name))
	if err != nil {
		return err
	}
	defer stream.Close()
	plain := bufio.NewReaderSize(stream, 64<<10)
	if head, err := plain.Peek(blockSize); err != nil && !errors.Is(err, io.EOF) {
		return damaged(err)
	} else if !isTar(head) {
		return errNoArchive
	}
	file, err := outfile.NewTemp()
	if err != nil {
		return err
	}
	defer a.file.Close()
	a.file, a.spooled = file, true
	err = (&spooler{ctx: ctx, from: plain, file: file.File, out: bufio.NewWriterSize(file, 256<<10)}).run()
	if _, writing := errors.AsType[*os.PathError](err); writing {
		return fmt.Errorf("decompressing it: %w (TMPDIR chooses the folder)", err)
	} else if err != nil {
		return damaged(err)
	}
	return nil
}

// spooler is a reader of a tar that copies what it reads to a file. For a member over maxSpooled it leaves a hole.
type spooler struct {
	ctx  context.Context
	from *bufio.Reader
	file *os.File
	out  *bufio.Writer
	hole int64 // The bytes that are still to be left out.
	err  error // The first failure to read or write.
}

func (s *spooler) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	skipped := min(s.hole, int64(n))
	_, failed := s.out.Write(p[skipped:n])
	s.hole, s.err = s.hole-skipped, cmp.Or(s.err, failed, s.ctx.Err())
	if !errors.Is(err, io.EOF) {
		s.err = cmp.Or(s.err, err)
	}
	return n, cmp.Or(s.err, err)
}

// run copies the stream, which may be several tars end to end. It stops at a damaged header, which the listing then reports.
func (s *spooler) run() (err error) {
	var zeros, block [blockSize]byte
	for err == nil {
		if next, _ := s.from.Peek(blockSize); len(next) < blockSize || bytes.Equal(next, zeros[:]) {
			_, err = io.ReadFull(s, block[:])
		} else {
			err = s.copyTar()
		}
	}
	return cmp.Or(s.err, s.out.Flush())
}

func (s *spooler) copyTar() error {
	for members := tar.NewReader(s); ; {
		switch header, err := members.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case header == nil:
			return err
		case header.Size > maxSpooled && header.Typeflag == tar.TypeReg && !isSparse(header):
			if s.hole, s.err = header.Size, s.out.Flush(); s.err == nil {
				_, s.err = s.file.Seek(header.Size, io.SeekCurrent)
			}
		}
	}
}

func decompress(head []byte, compressed io.Reader) (io.ReadCloser, error) {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return io.NopCloser(&paddedGzip{from: bufio.NewReader(compressed)}), nil
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(head[1:], []byte("\x2a\x4d\x18")): // A frame, or a skippable one.
		decoder, err := zstd.NewReader(compressed)
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, errNoArchive
}

// paddedGzip reads gzip members and passes over zeros after them, which the tar of macOS and BSD adds when it writes to a pipe.
type paddedGzip struct {
	from    *bufio.Reader
	member  gzip.Reader
	started bool
}

func (g *paddedGzip) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !g.started {
			err = g.start()
		} else if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			g.started, err = false, nil
		}
	}
	return n, err
}

// start opens the next member, or returns io.EOF.
func (g *paddedGzip) start() error {
	for next, err := g.from.Peek(1); err != nil || next[0] == 0; next, err = g.from.Peek(1) {
		if err != nil {
			return err
		}
		_, _ = g.from.Discard(1)
	}
	err := g.member.Reset(g.from)
	g.member.Multistream(false)
	g.started = err == nil
	return err
}
