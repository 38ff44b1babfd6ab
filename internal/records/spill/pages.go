package spill

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
)

const (
	pageLength = 64              // The values that one random read takes.
	batch      = 64 * pageLength // The values that are written, or rewritten, at once.
	readAhead  = 8               // The most pages that a cursor reads at once.
	aheadBytes = 64 << 10        // It reads no further page once it has these, since a sort has many cursors.
	endSize    = 4               // The bytes that say where in its page a value ends.
)

// pages holds whole pages of coded values. A page starts with the end of each of its values, which is its key and its other fields.
type pages[T any] struct {
	form    Form[T]
	coded   Buffer
	ends    []int64   // Of each page.
	firsts  []string  // The key that begins each page.
	windows sync.Pool // For reads at random. Each keeps its page, so reads of neighbours are cheap.
}

// key returns a value's key, or else spare if the form has none.
func (p *pages[T]) key(value *T, spare *string) *string {
	if p.form.Key == nil {
		return spare
	}
	return p.form.Key(value)
}

func (p *pages[T]) len() int {
	if p == nil {
		return 0
	}
	return len(p.ends) * pageLength
}

func (p *pages[T]) start(page int) int64 {
	if page == 0 {
		return 0
	}
	return p.ends[page-1]
}

// write adds whole pages. They count even after a failure, so that no position moves, but none can then be read.
func (p *pages[T]) write(values []T) error {
	var coder Coder
	var noKey string
	for page := range slices.Chunk(values, pageLength) {
		coder.out = append(coder.out[:0], make([]byte, pageLength*endSize)...)
		for i := range page {
			coder.String(p.key(&page[i], &noKey))
			p.form.Rest(&coder, &page[i])
			binary.LittleEndian.PutUint32(coder.out[i*endSize:], uint32(len(coder.out)))
		}
		if int64(len(coder.out)) > math.MaxUint32 {
			p.coded.err = errors.New("its entries are too large")
		}
		_, _ = p.coded.Write(coder.out) // The buffer keeps a failure.
		if p.ends = append(p.ends, p.coded.size); p.form.Key != nil {
			p.firsts = append(p.firsts, strings.Clone(*p.form.Key(&page[0])))
		}
	}
	p.coded.flush()
	return p.coded.err
}

// window holds some pages that have been read.
type window[T any] struct {
	room, pages []byte
	first, end  int // The numbers of the first page, and of the one after the last.
	coder       Coder
	value       T // The last that was parsed.
	noKey       string
}

func (p *pages[T]) borrow() *window[T] {
	if w, ok := p.windows.Get().(*window[T]); ok {
		return w
	}
	return new(window[T])
}

// read returns a page. If the window lacks it, it is read with those that follow, up to so many in all.
func (p *pages[T]) read(w *window[T], page, count int) (_ []byte, err error) {
	if page < w.first || page >= w.end {
		w.first, w.end = page, page+1
		for w.end < min(page+count, len(p.ends)) && p.start(w.end)-p.start(page) < aheadBytes {
			w.end++
		}
		if w.pages, err = p.coded.view(&w.room, p.start(page), p.start(w.end)); err != nil {
			w.end = 0
			return nil, err
		}
	}
	return w.pages[p.start(page)-p.start(w.first):], nil
}

// valueIn returns the coded value at a position in a page.
func valueIn(page []byte, i int) []byte {
	start := uint32(pageLength * endSize)
	if i > 0 {
		start = binary.LittleEndian.Uint32(page[(i-1)*endSize:])
	}
	return page[start:binary.LittleEndian.Uint32(page[i*endSize:])]
}

// cutSized parts a run of bytes that follows its length from what comes after it.
func cutSized(data []byte) (run, rest []byte) {
	length, n := uint64(data[0]), 1
	if length >= 0x80 {
		length, n = binary.Uvarint(data)
	}
	return data[n:][:length], data[n:][length:]
}

// load sets a window's value. Its texts have memory of their own, so a caller that keeps one keeps no page.
func (p *pages[T]) load(w *window[T], position, ahead int) error {
	page, err := p.read(w, position/pageLength, ahead)
	if err == nil {
		w.coder = Coder{reading: true, in: string(valueIn(page, position%pageLength))}
		w.coder.String(p.key(&w.value, &w.noKey))
		p.form.Rest(&w.coder, &w.value)
	}
	return err
}

func (p *pages[T]) at(position int) (value T, err error) {
	w := p.borrow()
	defer p.windows.Put(w)
	if err = p.load(w, position, 1); err == nil {
		value = w.value
	}
	return value, err
}

func (p *pages[T]) search(key string) (at int, value T, found bool, err error) {
	w := p.borrow()
	defer p.windows.Put(w)
	next, startsNext := slices.BinarySearch(p.firsts, key)
	if at, found = next*pageLength, startsNext; next > 0 {
		page, err := p.read(w, next-1, 1)
		if err != nil {
			return at, value, false, err
		}
		keyAt := func(i int) []byte { own, _ := cutSized(valueIn(page, i)); return own }
		if i := sort.Search(pageLength, func(i int) bool { return string(keyAt(i)) >= key }); i < pageLength {
			at, found = at-pageLength+i, string(keyAt(i)) == key
		}
	}
	if !found {
		return at, value, false, nil
	} else if err = p.load(w, at, 1); err != nil {
		return at, value, false, err
	}
	return at, w.value, true, nil
}

// cursor goes through a part of a list.
type cursor[T any] struct {
	list      *List[T]
	next, end int
	value     *T
	window    window[T]
}

// advance sets value to the next, and reports whether there was one.
func (c *cursor[T]) advance() bool {
	switch stored := c.list.stored; {
	case c.next >= c.end:
		return false
	case c.next >= stored.len():
		c.value = &c.list.held[c.next-stored.len()]
	default:
		if err := stored.load(&c.window, c.next, readAhead); err != nil {
			c.list.fail(err)
			return false
		}
		c.value = &c.window.value
	}
	c.next++
	return true
}
