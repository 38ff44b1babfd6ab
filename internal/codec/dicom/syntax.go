package dicom

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"io"
	"strings"

	"github.com/tfshard/tfshard/internal/codec/unread"
)

// preambleSize includes the mark "DICM".
const preambleSize = 132

// A coding is how a transfer syntax stores pixels.
type coding int

const (
	native coding = iota
	runLength
	lossyJPEG
	losslessJPEG
	unreadCoding
)

const syntaxPrefix = "1.2.840.10008.1.2"

// The transfer syntaxes, by what follows the prefix.
var (
	codings = map[string]coding{
		"": native, ".1": native, ".1.99": native, ".2": native, ".5": runLength,
		".4.50": lossyJPEG, ".4.51": lossyJPEG, ".4.57": losslessJPEG, ".4.70": losslessJPEG,
	}
	unreadSyntaxes = map[string]string{
		".4.80": "JPEG-LS Lossless", ".4.81": "JPEG-LS", ".4.90": "JPEG 2000 Lossless", ".4.91": "JPEG 2000",
		".4.201": "HTJ2K Lossless", ".4.202": "HTJ2K Lossless", ".4.203": "HTJ2K", ".4.110": "JPEG XL Lossless", ".4.112": "JPEG XL",
	}
)

// open reads the preamble and the first group of elements, either of which may be missing.
// It returns a scanner for the other elements.
func (f *File) open(data []byte) (s scanner, err error) {
	if len(data) >= preambleSize && string(data[preambleSize-4:preambleSize]) == "DICM" {
		data = data[preambleSize-4:]
	}
	s = scanner{rest: bytes.TrimPrefix(data, []byte("DICM")), order: binary.LittleEndian}
	for len(s.rest) < 2 || binary.LittleEndian.Uint16(s.rest) == metaGroup {
		e, err := s.next()
		if err != nil {
			return s, err
		} else if e.tag == tagTransferSyntax {
			f.syntax = e.text()
		}
	}
	suffix, known := strings.TrimPrefix(f.syntax, syntaxPrefix), false
	if f.coding, known = codings[suffix]; !known {
		f.coding = unreadCoding
	}
	switch {
	case f.syntax == syntaxPrefix:
		s.implicit = true
	case suffix == ".2", f.syntax == "" && s.rest[0] < s.rest[1]: // The first group has a small number.
		s.order = binary.BigEndian
	case suffix == ".1.99":
		s.rest, err = inflated(s.rest)
	}
	if f.syntax == "" && len(s.rest) > 5 {
		s.implicit = !isCapital(s.rest[4]) || !isCapital(s.rest[5])
	}
	f.order = s.order
	return s, err
}

// inflated returns as much as it could expand, also with an error.
func inflated(data []byte) ([]byte, error) {
	const limit = 1 << 30
	data, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(data)), limit))
	if len(data) == limit {
		return nil, unread.Feature("a deflated file of 1 GiB or more")
	}
	return data, err
}

func (f *File) refuseSyntax() error {
	if name, ok := unreadSyntaxes[strings.TrimPrefix(f.syntax, syntaxPrefix)]; ok {
		return unread.Feature("the transfer syntax %s (%s)", name, f.syntax)
	}
	return unread.Feature("the transfer syntax %.64q", f.syntax)
}
