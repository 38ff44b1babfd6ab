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
	headers := tarHeaders{window: window{file: a.file}}
	for end := int64(0); ctx.Err() == nil; {
		switch header, err := headers.next(); {
		case errors.Is(err, io.EOF) && headers.offset >= end+blockSize && headers.followsZeros(): // The closing block was there.
			if more, err := headers.skipPadding(); !more {
				return err
			}
			end = headers.offset
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("the archive is cut short after %s", human.Count(a.members.Len(), "file"))
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return fmt.Errorf("the archive is damaged at byte %s: %w", human.Number(end), err)
		default:
			a.addTarMember(header, headers.offset)
			if end = headers.offset; header.Typeflag == tar.TypeReg && !isSparse(header) {
				end += header.Size
				headers.skipContent(header.Size)
			}
		}
	}
	return ctx.Err()
}

// tarHeaders reads the headers of one or more tars. It parses those of plain files itself,
// since archive/tar takes several times as long, and leaves all others to that package.
type tarHeaders struct {
	window
	plain  tar.Header
	reader *tar.Reader // Nil where a header starts at the offset.
}

// next returns a header, which is valid until the next, and moves to its content.
func (h *tarHeaders) next() (*tar.Header, error) {
	if h.reader == nil {
		if block, _ := h.peek(blockSize); len(block) >= blockSize && parsePlain(block[:blockSize], &h.plain) {
			h.offset += blockSize
			return &h.plain, nil
		}
		h.reader = tar.NewReader(&h.window)
	}
	return h.reader.Next()
}

// skipContent moves past a regular file.
func (h *tarHeaders) skipContent(size int64) {
	h.offset, h.reader = h.offset+(size+blockSize-1)/blockSize*blockSize, nil
}

// followsZeros reports whether a block of zeros lies before the offset.
// That tells a tar's end from a cut after a pax header or a long name, for which archive/tar returns io.EOF too.
func (h *tarHeaders) followsZeros() bool {
	var block [blockSize]byte
	n, _ := h.file.ReadAt(block[:], h.offset-blockSize)
	return n == blockSize && h.offset%blockSize == 0 && block == [blockSize]byte{}
}

// skipPadding passes blocks of zeros, and reports whether another tar follows, as where several were joined.
func (h *tarHeaders) skipPadding() (more bool, err error) {
	for h.reader = nil; ; h.offset += blockSize {
		if block, err := h.peek(blockSize); len(block) < blockSize || [blockSize]byte(block) != [blockSize]byte{} {
			return len(block) >= blockSize, err
		}
	}
}

// parsePlain reads the name and the size from the sound header of a regular file whose name has no prefix, and reports whether it is one.
func parsePlain(block []byte, into *tar.Header) bool {
	name, size, checksum, kind, prefix := block[:100], block[124:136], block[148:156], block[156], block[345]
	if kind != tar.TypeReg || prefix != 0 {
		return false
	}
	sum := byteSum(block) - byteSum(checksum) + ' '*int64(len(checksum))
	name, _, _ = bytes.Cut(name, []byte{0})
	into.Typeflag, into.Name, into.Size = kind, string(name), octal(size)
	return into.Size >= 0 && octal(checksum) == sum
}

// byteSum adds up a multiple of 8 bytes, and at most a block of them, in four lanes of 16 bits.
func byteSum(data []byte) int64 {
	const even = 0x00ff00ff00ff00ff
	var lanes uint64
	for ; len(data) >= 8; data = data[8:] {
		word := le.Uint64(data)
		lanes += word&even + word>>8&even
	}
	return int64(lanes&0xffff + lanes>>16&0xffff + lanes>>32&0xffff + lanes>>48)
}

// octal returns the number in a field, or -1 unless it has only digits and then padding.
func octal(field []byte) (number int64) {
	for _, digit := range bytes.TrimRight(field, " \x00") {
		if digit < '0' || digit > '7' {
			return -1
		}
		number = number<<3 | int64(digit-'0')
	}
	return number
}

// addTarMember records a member, a link or a fault.
func (a *Archive) addTarMember(header *tar.Header, offset int64) {
	if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
		return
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
	default:
		if len(header.PAXRecords) > 0 {
			name = strings.Clone(name) // Or it would keep all the records in memory.
		}
		a.members.Append(member{Name: name, Offset: offset, Size: header.Size})
	}
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
