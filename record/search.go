package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// Search moves to the next sound header that starts before the offset limit, and
// reports whether there is one. It may be called at the start of a Plain input,
// or after an error for which CanSearch holds. It does not change the record number.
//
// A header is no proof of a record: a payload may itself hold framed records.
func (r *Reader) Search(limit int64) (bool, error) {
	if r.err != nil && !CanSearch(r.err) {
		return false, r.err
	}
	r.err = nil
	for r.position.Offset < limit {
		if err := r.window.need(headerSize); errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, r.fail(err)
		}
		starts := min(int64(r.window.len()-headerSize+1), limit-r.position.Offset)
		passed, found := findHeader(r.window.unread()[:starts+headerSize-1])
		r.window.start += passed
		if r.position.Offset += int64(passed); found {
			return true, nil
		}
	}
	return false, nil
}

// CanSearch reports whether err is a damaged header, after which the stream can still be read.
func CanSearch(err error) bool {
	return errors.Is(err, ErrLengthChecksum) || errors.Is(err, ErrNotRecords)
}

// findHeader returns how many bytes of data start no header, and whether one follows them.
func findHeader(data []byte) (passed int, found bool) {
	// A length below a terabyte ends in three zero bytes.
	const zerosAt, zeros = 5, "\x00\x00\x00"
	last := len(data) - headerSize
	for at := 0; at <= last; at++ {
		ahead := bytes.Index(data[at+zerosAt:last+zerosAt+len(zeros)], []byte(zeros))
		if ahead < 0 {
			break
		}
		// Zeros are common garbage, and twelve of them are no header.
		for at += ahead; at+12 <= last && binary.LittleEndian.Uint64(data[at:])|binary.LittleEndian.Uint64(data[at+8:])|binary.LittleEndian.Uint64(data[at+16:]) == 0; {
			at += 12
		}
		if soundHeader(data[at:]) {
			return at, true
		}
	}
	return max(last+1, 0), false
}
