package inflate

import (
	"encoding/binary"
	"io"
)

// A bitReader reads bits, the lowest of each byte first. Past the end of its data it reads zeros, which overrun
// reports.
type bitReader struct {
	data  []byte
	next  int    // The first byte that is not counted in bits.
	bits  uint64 // Above the counted bits are zeros, or the bits that follow.
	count uint
	// source, until it ends or fails, has the bytes after data, which are read into its capacity.
	source io.Reader
}

// refill makes count at least 56, which is enough for a whole match.
func (r *bitReader) refill() {
	if r.next+8 <= len(r.data) {
		r.bits |= binary.LittleEndian.Uint64(r.data[r.next:]) << (r.count & 63)
		r.next += int(63-r.count) >> 3
		r.count |= 56
		return
	}
	for r.fetch(); r.count < 56; r.next, r.count = r.next+1, r.count+8 {
		if r.next < len(r.data) {
			r.bits |= uint64(r.data[r.next]) << r.count
		}
	}
}

// fetch reads from any source until 8 bytes follow next. It keeps the 8 before, to which align may go back.
func (r *bitReader) fetch() {
	for r.source != nil && r.next+8 > len(r.data) {
		dropped := max(r.next-8, 0)
		kept := copy(r.data, r.data[dropped:])
		n, err := r.source.Read(r.data[kept:cap(r.data)])
		if r.data, r.next = r.data[:kept+n], r.next-dropped; err != nil {
			r.source = nil
		}
	}
}

// atEnd reports whether no whole byte is left.
func (r *bitReader) atEnd() bool {
	r.fetch()
	return r.next-int(r.count/8) >= len(r.data)
}

func (r *bitReader) overrun() bool { return r.next-int(r.count/8) > len(r.data) }

func (r *bitReader) skip(n uint) {
	r.bits >>= n & 63
	r.count -= n
}

// take consumes n bits that are already counted.
func (r *bitReader) take(n uint) uint32 {
	v := uint32(r.bits & (1<<(n&63) - 1))
	r.skip(n)
	return v
}

func (r *bitReader) read(n uint) uint32 {
	if r.count < n {
		r.refill()
	}
	return r.take(n)
}

// number consumes the code and the extra bits of a length or a distance.
func (r *bitReader) number(e entry) int { return int(e.value() + r.take(e.width())>>(e.detail()&31)) }

// align moves to the next whole byte, and leaves no bits counted.
func (r *bitReader) align() {
	r.next -= int(r.count / 8)
	r.bits, r.count = 0, 0
}
