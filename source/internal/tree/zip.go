package tree

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/tfshard/tfshard/store"
)

func (a *Archive) listZip(ctx context.Context, size int64) error {
	directory, err := findZipDirectory(a.file, size)
	if err != nil {
		return damaged(err)
	}
	headers := &window{file: a.file}
	for entry, err := range directory.entries(a.file) {
		if err != nil {
			return damaged(err)
		} else if ctx.Err() != nil {
			break
		}
		name, err := a.zipName(entry)
		name = strings.ReplaceAll(name, `\`, "/") // Only now, since Shift JIS has this byte inside characters.
		if strings.HasSuffix(name, "/") || entry.Mode().IsDir() {
			continue
		}
		if name, ok := a.admit(name, err); ok {
			offset, err := directory.dataOffset(headers, entry)
			if err == nil {
				err = a.addZipMember(name, entry, offset)
			}
			if errors.Is(err, store.ErrUnavailable) {
				return err
			} else if err != nil {
				a.faults = append(a.faults, Fault{Name: name, Err: err})
			}
		}
	}
	return ctx.Err()
}

func (a *Archive) zipName(file *zipEntry) (string, error) {
	const statedUTF8 = 1 << 11
	if name, found := unicodePath(file.Name, file.Extra); found {
		return name, nil
	}
	if file.Flags&statedUTF8 != 0 && utf8.ValidString(file.Name) {
		return file.Name, nil
	}
	return a.decodeName(file.Name)
}

func (a *Archive) addZipMember(name string, file *zipEntry, offset int64) error {
	const encrypted, maxLinkLength = 1, 4096
	switch {
	case file.Flags&encrypted != 0:
		return errors.New("it is encrypted: unpack the archive first")
	case file.Method != zip.Store && file.Method != zip.Deflate:
		return fmt.Errorf("it is compressed by zip method %d, and only deflate is read: unpack the archive first", file.Method)
	case max(file.UncompressedSize64, file.CompressedSize64) > math.MaxInt64/2:
		return zip.ErrFormat
	}
	m := member{Name: name, Offset: offset, Size: int64(file.UncompressedSize64), PackedSize: int64(file.CompressedSize64), CRC: file.CRC32, Deflated: file.Method == zip.Deflate}
	if file.Mode()&fs.ModeSymlink == 0 {
		a.members.Append(m)
		return nil
	}
	content := a.unzip(m)
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, maxLinkLength))
	if err == nil {
		a.addSymlink(name, string(target))
	}
	return err
}

// appendUnzipped appends a member's content. Its stated size may be false, so room for all of it is made only once its start has arrived.
func (a *Archive) appendUnzipped(dst []byte, m member) ([]byte, error) {
	const start = 4 << 20
	content := a.unzip(m)
	if m.Size > start && int64(cap(dst)-len(dst)) < m.Size+bytes.MinRead {
		head := bytes.NewBuffer(dst)
		if _, err := io.CopyN(head, content, start); err != nil {
			return dst, cmp.Or(err, content.Close())
		}
		dst = append(make([]byte, 0, int64(2*len(dst))+min(m.Size, maxSpooled)+bytes.MinRead), head.Bytes()...)
	}
	return appendAll(dst, content)
}

// unzipper reads one member, and checks its size and checksum.
type unzipper struct {
	member
	stream   io.Reader
	packed   io.SectionReader
	buffer   bufio.Reader
	inflater io.Reader
	sum      uint32
}

var unzippers = sync.Pool{New: func() any { return &unzipper{inflater: flate.NewReader(nil)} }}

func (a *Archive) unzip(m member) *unzipper {
	u := unzippers.Get().(*unzipper)
	u.member, u.sum, u.packed = m, 0, *io.NewSectionReader(a.file, m.Offset, m.PackedSize)
	if u.stream = &u.packed; m.Deflated {
		u.buffer.Reset(&u.packed)
		_ = u.inflater.(flate.Resetter).Reset(&u.buffer, nil) // It reads nothing yet.
		u.stream = u.inflater
	}
	return u
}

func (u *unzipper) Read(p []byte) (int, error) {
	n, err := u.stream.Read(p)
	u.Size, u.sum = u.Size-int64(n), crc32.Update(u.sum, crc32.IEEETable, p[:n])
	if u.Size < 0 || errors.Is(err, io.EOF) && (u.Size != 0 || u.sum != u.CRC) {
		err = errors.New("it is damaged in the archive: its size or checksum is wrong")
	}
	return n, err
}

func (u *unzipper) Close() error {
	unzippers.Put(u)
	return nil
}
