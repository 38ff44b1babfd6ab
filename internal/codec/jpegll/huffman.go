package jpegll

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const longestCode, quickBits = 16, 8

// A table holds Huffman codes, each of which stands for the number of bits in a difference.
type table struct {
	quick [1 << quickBits]code // By the bits ahead. A longer code has the length 0 here.
	all   []code
}

type code struct {
	start         uint16 // The code, followed by zeros.
	length, value uint8
}

func (d *Decoder) defineTables(body []byte) error {
	for len(body) > 0 {
		if len(body) <= longestCode || body[0]&15 > 3 {
			return errSegment
		}
		var t table
		values, start := body[1+longestCode:], 0
		for i, count := range body[1:][:longestCode] {
			for range count {
				end := start + 1<<(longestCode-1-i)
				if len(values) == 0 || end > 1<<longestCode {
					return errSegment
				}
				c := code{uint16(start), uint8(i + 1), values[0]}
				for ahead := start >> quickBits; c.length <= quickBits && ahead < end>>quickBits; ahead++ {
					t.quick[ahead] = c
				}
				t.all, values, start = append(t.all, c), values[1:], end
			}
		}
		if isForDifferences := body[0]>>4 == 0; isForDifferences {
			d.tables[body[0]] = t
		}
		body = values
	}
	return nil
}

// find returns the code that starts the bits ahead, or one of length 0.
func (t *table) find(ahead uint16) code {
	for _, c := range t.all {
		if (ahead^c.start)>>(longestCode-c.length) == 0 {
			return c
		}
	}
	return code{}
}

// A bitReader reads the coded data between two markers.
type bitReader struct {
	data    []byte // With no stuffed bytes, and with padding.
	at, end uint   // In bits.
	invalid bool
}

// reset takes the coded data at the start of src, and returns what follows it.
func (r *bitReader) reset(src []byte) (rest []byte) {
	r.data = r.data[:0]
	for {
		n := bytes.IndexByte(src, 0xff)
		if n < 0 {
			n = len(src)
		}
		if r.data, src = append(r.data, src[:n]...), src[n:]; len(src) < 2 || src[1] != 0 {
			break
		}
		r.data, src = append(r.data, 0xff), src[2:]
	}
	r.at, r.end, r.invalid = 0, 8*uint(len(r.data)), false
	r.data = binary.BigEndian.AppendUint64(r.data, 0)
	return src
}

// difference reads the next one, modulo 65536.
func (r *bitReader) difference(t *table) uint16 {
	ahead := binary.BigEndian.Uint64(r.data[min(r.at, r.end)/8:]) << (r.at % 8)
	c := t.quick[ahead>>(64-quickBits)]
	if c.length == 0 {
		c = t.find(uint16(ahead >> (64 - longestCode)))
	}
	if r.at += uint(c.length); c.value >= 16 || c.length == 0 {
		r.invalid = r.invalid || c.value != 16
		return 1 << 15
	}
	r.at += uint(c.value)
	ahead <<= c.length
	negative := uint16(int64(^ahead) >> 63) // All ones if the first bit is 0.
	return uint16(ahead>>(64-c.value)) - (1<<c.value-1)&negative
}

func (r *bitReader) err() error {
	if r.invalid || r.at > r.end {
		return errors.New("the lossless JPEG data is invalid, or ends before the last pixel")
	}
	return nil
}
