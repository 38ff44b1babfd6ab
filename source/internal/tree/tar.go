package tree

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tfshard/tfshard/internal/text/human"
)

const blockSize = 512

// isTar goes by the first header's checksum, since old tars have no magic number.
func isTar(head []byte) bool {
	_, err := tar.NewReader(bytes.NewReader(head)).Next()
	return len(head) == blockSize && !errors.Is(err, tar.ErrHeader) && !errors.Is(err, io.EOF)
}

func (a *Archive) listTar(ctx context.Context) error {
	stream := &window{file: a.file}
	reader, end := tar.NewReader(stream), int64(0)
	for ctx.Err() == nil {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF) && stream.offset >= end+blockSize: // The closing block was there.
			if more, err := stream.skipPadding(); !more {
				return err
			}
			reader, end = tar.NewReader(stream), stream.offset
			continue
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("the archive is cut short after %s", human.Count(a.members.Len(), "file"))
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return fmt.Errorf("the archive is damaged at byte %s: %w", human.Number(end), err)
		}
		if end = stream.offset; a.addTarMember(header, stream.offset) {
			end += header.Size
		}
	}
	return ctx.Err()
}

// addTarMember records a member, a link or a fault. It reports whether the header is that of a regular file.
func (a *Archive) addTarMember(header *tar.Header, offset int64) bool {
	if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
		return false
	}
	switch name, ok := a.admit(a.decodeName(header.Name)); {
	case !ok:
	case header.Typeflag == tar.TypeLink:
		target, _ := a.decodeName(header.Linkname)
		a.links = append(a.links, link{name, fromTop(target)})
	case header.Typeflag == tar.TypeSymlink:
		a.addSymlink(name, header.Linkname)
	case isSparse(header):
		a.faults = append(a.faults, Fault{Name: name, Err: errors.New("it is stored as a sparse file: make the archive without tar's sparse option")})
	case header.Typeflag != tar.TypeReg:
		a.faults = append(a.faults, Fault{Name: name, Err: errNotRegular})
	default: // The clone lets a long header be freed.
		a.members.Append(member{Name: strings.Clone(name), Offset: offset, Size: header.Size})
		return true
	}
	return false
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// window is a buffered reader that can seek, so that listing passes over large
// members and takes small ones several to a system call.
type window struct {
	file          io.ReaderAt
	offset, start int64
	buffer        [16 << 10]byte
	filled        int64
}

func (w *window) Read(p []byte) (int, error) {
	if w.offset < w.start || w.offset >= w.start+w.filled {
		n, err := w.file.ReadAt(w.buffer[:], w.offset)
		if w.start, w.filled = w.offset, int64(n); n == 0 {
			return 0, err
		}
	}
	n := copy(p, w.buffer[w.offset-w.start:w.filled])
	w.offset += int64(n)
	return n, nil
}

// skipPadding passes blocks of zeros, and reports whether another tar follows, as where several were joined.
func (w *window) skipPadding() (more bool, err error) {
	var block [blockSize]byte
	for block == [blockSize]byte{} {
		if _, err := io.ReadFull(w, block[:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	w.offset -= blockSize
	return true, nil
}

func (w *window) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	w.offset += offset
	return w.offset, nil
}
