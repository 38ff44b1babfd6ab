package spill

import (
	"encoding/binary"
	"slices"
	"sort"
	"strings"
	"sync"
)

const (
	pageLength = 64              // The values that one random read takes.
	batch      = 64 * pageLength // The values that are written, or rewritten, at once.
	readAhead  = 8               // The pages that a cursor reads at once.
)

// pages holds whole pages of coded values. Each value is its length, its key and its other fields.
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

func (p *pages[T]) write(values []T) error {
	var coder Coder
	var content []byte
	var noKey string
	for page := range slices.Chunk(values, pageLength) {
		content = content[:0]
		for i := range page {
			coder.out = coder.out[:0]
			coder.String(p.key(&page[i], &noKey))
			p.form.Rest(&coder, &page[i])
			content = append(binary.AppendUvarint(content, uint64(len(coder.out))), coder.out...)
		}
		if _, err := p.coded.Write(content); err != nil {
			return p.coded.err
		}
		p.ends, p.firsts = append(p.ends, p.coded.size), append(p.firsts, strings.Clone(*p.key(&page[0], &noKey)))
	}
	p.coded.flush()
	return p.coded.err
}

// window holds some pages that have been read.
type window[T any] struct {
	room, pages, rest []byte
	first             int // The number of the first page, if there is one.
	coder             Coder
	value             T // The last that was parsed.
	noKey             string
}

func (p *pages[T]) borrow() *window[T] {
	if w, ok := p.windows.Get().(*window[T]); ok {
		return w
	}
	return new(window[T])
}

// read fills a window with some pages, and moves it to the value at a position in the first.
func (p *pages[T]) read(w *window[T], position, count int) (err error) {
	if page := position / pageLength; w.pages == nil || w.first != page {
		w.first = page
		if w.pages, err = p.coded.view(&w.room, p.start(page), p.start(min(page+count, len(p.ends)))); err != nil {
			w.pages = nil
			return err
		}
	}
	w.rest = w.pages
	for range position % pageLength {
		_, w.rest = cutSized(w.rest)
	}
	return nil
}

// cutSized parts a run of bytes that follows its length from what comes after it.
func cutSized(data []byte) (run, rest []byte) {
	length, n := uint64(data[0]), 1
	if length >= 0x80 {
		length, n = binary.Uvarint(data)
	}
	return data[n:][:length], data[n:][length:]
}

// parse takes a window's next value. Its texts have memory of their own, so a caller that keeps one keeps no page.
func (p *pages[T]) parse(w *window[T]) {
	var coded []byte
	coded, w.rest = cutSized(w.rest)
	w.coder = Coder{reading: true, in: string(coded)}
	w.coder.String(p.key(&w.value, &w.noKey))
	p.form.Rest(&w.coder, &w.value)
}

func (p *pages[T]) at(position int) (value T, err error) {
	w := p.borrow()
	defer p.windows.Put(w)
	if err = p.read(w, position, 1); err != nil {
		return value, err
	}
	p.parse(w)
	return w.value, nil
}

func (p *pages[T]) search(key string) (at int, value T, found bool, _ error) {
	w := p.borrow()
	defer p.windows.Put(w)
	for at = max(sort.SearchStrings(p.firsts, key)-1, 0) * pageLength; at < p.len(); at++ {
		if at%pageLength == 0 {
			if err := p.read(w, at, 1); err != nil {
				return at, value, false, err
			}
		}
		coded, rest := cutSized(w.rest)
		if own, _ := cutSized(coded); string(own) >= key {
			if found = string(own) == key; found {
				p.parse(w)
				value = w.value
			}
			break
		}
		w.rest = rest
	}
	return at, value, found, nil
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
		if len(c.window.rest) == 0 {
			if err := stored.read(&c.window, c.next, readAhead); err != nil {
				c.list.fail(err)
				return false
			}
		}
		c.value = &c.window.value
		stored.parse(&c.window)
	}
	c.next++
	return true
}
