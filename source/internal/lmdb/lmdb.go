// Package lmdb lists the entries of an LMDB file, as 64-bit little-endian machines write it.
//
// The file is a run of equal pages. The first two each name the root of a B-tree, and the newer one counts.
//
//	page: number (8) · unused (2) · flags (2) · end of offsets (2) · unused (2) · an offset (2) for each node
//	node: size of the value (4) · flags (2) · size of the key (2) · key · value
//
// In a branch, a node's first six bytes are the number of a child. A large value lies
// in pages of its own, after one page header, and its node holds the first one's number.
package lmdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

const (
	magic, version       = 0xBEEFC0DE, 1
	pageHeader, nodeSize = 16, 8
	branchPage, leafPage = 1, 2
	largeValue           = 1
	maxDepth             = 32
)

var le = binary.LittleEndian

// meta is the start of each of the first two pages.
type meta struct {
	_              [pageHeader]byte
	Magic, Version uint32
	_              [16]byte
	Free, Main     database
	_, Transaction uint64
}

type database struct {
	PageSize      uint32 // Set only in Free.
	Flags, _      uint16
	_             [3]uint64
	Entries, Root uint64
}

// Entry is a key, and where its value lies. Its slices are valid until the next entry.
type Entry struct {
	Key          []byte
	Offset, Size int64
	Value        []byte // Nil for a large value.
}

type walk struct {
	file     *io.SectionReader
	pageSize int64
	visit    func(Entry) error
	pages    [maxDepth][]byte
	lastKey  []byte
	entries  uint64
}

// Walk visits the entries of the main database in the order of their keys.
func Walk(file *io.SectionReader, visit func(Entry) error) error {
	var metas [2]meta
	for i := range metas {
		m, start := &metas[i], int64(metas[0].Free.PageSize)
		switch err := binary.Read(io.NewSectionReader(file, start, 1<<10), le, m); {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("it is cut short in page %d", i)
		case err != nil:
			return err
		case m.Magic != magic || m.Version != version || m.Free.PageSize < 512 || m.Free.PageSize > 1<<16:
			return fmt.Errorf("page %d is damaged, or it is no LMDB file of a 64-bit machine", i)
		}
	}
	main := metas[0].Main
	if metas[1].Transaction > metas[0].Transaction {
		main = metas[1].Main
	}
	if main.Flags != 0 {
		return errors.New("its keys are integers, reversed or repeated, and only plain keys are read")
	} else if main.Root == math.MaxUint64 {
		return nil
	}
	w := walk{file: file, pageSize: int64(metas[0].Free.PageSize), visit: visit}
	if err := w.page(main.Root, 0); err != nil || w.entries == main.Entries {
		return err
	}
	return fmt.Errorf("it is damaged: it states %d entries, and has %d", main.Entries, w.entries)
}

func damaged(page uint64) error { return fmt.Errorf("page %d is damaged", page) }

// locate returns the offset of so many bytes from the start of a page.
func (w *walk) locate(page uint64, size int64) (int64, error) {
	if page > uint64(w.file.Size()/w.pageSize) || int64(page)*w.pageSize+size > w.file.Size() {
		return 0, fmt.Errorf("it is cut short or damaged: it ends at byte %d, and needs page %d", w.file.Size(), page)
	}
	return int64(page) * w.pageSize, nil
}

// page visits all below a page. Keys must ascend and no page is empty, so a damaged tree cannot lead to a leaf twice.
func (w *walk) page(number uint64, depth int) error {
	start, err := w.locate(number, w.pageSize)
	if err != nil {
		return err
	} else if depth == maxDepth {
		return damaged(number)
	}
	if w.pages[depth] == nil {
		w.pages[depth] = make([]byte, w.pageSize)
	}
	page := w.pages[depth]
	if n, err := w.file.ReadAt(page, start); n < len(page) {
		return err
	}
	kind, end := le.Uint16(page[10:])&0xf, int(le.Uint16(page[12:]))
	if le.Uint64(page) != number || kind != branchPage && kind != leafPage || end < pageHeader+2 || end > len(page) {
		return damaged(number)
	}
	for i := pageHeader; i+2 <= end && err == nil; i += 2 {
		switch at := int(le.Uint16(page[i:])); {
		case at+nodeSize > len(page):
			err = damaged(number)
		case kind == branchPage:
			err = w.page(le.Uint64(page[at:])&(1<<48-1), depth+1)
		default:
			err = w.entry(number, page[at:], start+int64(at))
		}
	}
	return err
}

func (w *walk) entry(page uint64, node []byte, start int64) error {
	size, isLarge, keyEnd := int64(le.Uint32(node)), le.Uint16(node[4:])&largeValue != 0, nodeSize+int64(le.Uint16(node[6:]))
	held := size
	if isLarge {
		held = 8
	}
	if keyEnd+held > int64(len(node)) || bytes.Compare(node[nodeSize:keyEnd], w.lastKey) <= 0 {
		return damaged(page)
	}
	entry := Entry{Key: node[nodeSize:keyEnd], Offset: start + keyEnd, Size: size, Value: node[keyEnd:][:held]}
	if isLarge {
		first, err := w.locate(le.Uint64(entry.Value), pageHeader+size)
		if err != nil {
			return fmt.Errorf("%w for %q", err, entry.Key)
		}
		entry.Offset, entry.Value = first+pageHeader, nil
	}
	w.lastKey, w.entries = append(w.lastKey[:0], entry.Key...), w.entries+1
	return w.visit(entry)
}
