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

// Coder writes the fields of a value, or reads them back in the same order.
type Coder struct {
	reading bool
	out     []byte
	in      string
}

// Int codes a number.
func (c *Coder) Int(number *int64) {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(*number))
		return
	}
	value, n := binary.Uvarint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	*number, c.in = int64(value), c.in[n:]
}

// Uint32 codes a checksum.
func (c *Coder) Uint32(number *uint32) {
	wide := int64(*number)
	c.Int(&wide)
	*number = uint32(wide)
}

// Bool codes a flag.
func (c *Coder) Bool(flag *bool) {
	var number int64
	if *flag {
		number = 1
	}
	c.Int(&number)
	*flag = number == 1
}

// String codes a text.
func (c *Coder) String(text *string) {
	length := int64(len(*text))
	if c.Int(&length); c.reading {
		*text, c.in = c.in[:length], c.in[length:]
	} else {
		c.out = append(c.out, *text...)
	}
}

// pages is a file of whole pages of values. Each value is its length, its key and its other fields.
type pages[T any] struct {
	form   Form[T]
	file   *Scratch
	ends   []int64  // Of each page.
	firsts []string // The key that begins each page.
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

func (p *pages[T]) write(values []T) (err error) {
	if p.file == nil {
		if p.file, err = NewScratch(); err != nil {
			return err
		}
	}
	var coder Coder
	var content []byte
	for page := range slices.Chunk(values, pageLength) {
		content = content[:0]
		for i := range page {
			coder.out = coder.out[:0]
			coder.String(p.form.Key(&page[i]))
			p.form.Rest(&coder, &page[i])
			content = append(binary.AppendUvarint(content, uint64(len(coder.out))), coder.out...)
		}
		if _, err := p.file.Write(content); err != nil {
			return err
		}
		p.ends, p.firsts = append(p.ends, p.start(len(p.ends))+int64(len(content))), append(p.firsts, strings.Clone(*p.form.Key(&page[0])))
	}
	return p.file.Flush()
}

// window holds some pages that have been read.
type window struct {
	buffer, rest []byte
	coder        Coder
}

var windows = sync.Pool{New: func() any { return new(window) }}

// read fills a window with some pages, and moves it to the value at a position in the first.
func (p *pages[T]) read(w *window, position, count int) error {
	page := position / pageLength
	size := int(p.start(min(page+count, len(p.ends))) - p.start(page))
	w.buffer = slices.Grow(w.buffer[:0], size)[:size]
	if _, err := p.file.ReadAt(w.buffer, p.start(page)); err != nil {
		return err
	}
	w.rest = w.buffer
	for range position % pageLength {
		_, w.rest = cutSized(w.rest)
	}
	return nil
}

// cutSized parts a run of bytes that follows its length from what comes after it.
func cutSized(data []byte) (run, rest []byte) {
	length, n := binary.Uvarint(data)
	return data[n:][:length], data[n:][length:]
}

// parse takes a window's next value. Its texts have memory of their own, so a caller that keeps one keeps no page.
func (p *pages[T]) parse(w *window, into *T) {
	var coded []byte
	coded, w.rest = cutSized(w.rest)
	w.coder = Coder{reading: true, in: string(coded)}
	w.coder.String(p.form.Key(into))
	p.form.Rest(&w.coder, into)
}

func (p *pages[T]) at(position int) (value T, err error) {
	w := windows.Get().(*window)
	defer windows.Put(w)
	if err = p.read(w, position, 1); err == nil {
		p.parse(w, &value)
	}
	return value, err
}

func (p *pages[T]) search(key string) (at int, value T, found bool, _ error) {
	w := windows.Get().(*window)
	defer windows.Put(w)
	for at = max(sort.SearchStrings(p.firsts, key)-1, 0) * pageLength; at < p.len(); at++ {
		if at%pageLength == 0 {
			if err := p.read(w, at, 1); err != nil {
				return at, value, false, err
			}
		}
		coded, rest := cutSized(w.rest)
		if own, _ := cutSized(coded); string(own) >= key {
			if found = string(own) == key; found {
				p.parse(w, &value)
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
	parsed    T
	window    window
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
		c.value = &c.parsed
		stored.parse(&c.window, c.value)
	}
	c.next++
	return true
}
