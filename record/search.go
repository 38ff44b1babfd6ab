package record

import (
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/records/frame"
)

// Search moves to the next sound header that starts before the offset limit, and
// reports whether there is one. It may be called at the start of a Plain input,
// or after an error about a damaged header. It does not change the record number.
//
// A header is no proof of a record: a payload may itself hold framed records.
func (r *Reader) Search(limit int64) (bool, error) {
	if r.err != nil && !frame.CanSearch(r.err) {
		return false, r.err
	}
	r.err = nil
	for r.position.Offset < limit {
		if err := r.window.need(frame.HeaderSize); errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, r.fail(err)
		}
		starts := min(int64(r.window.len()-frame.HeaderSize+1), limit-r.position.Offset)
		passed, found := frame.FindHeader(r.window.unread()[:starts+frame.HeaderSize-1])
		r.window.start += passed
		r.position.Offset += int64(passed)
		if found {
			return true, nil
		}
	}
	return false, nil
}
