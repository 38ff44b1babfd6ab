package jpeg

import (
	"bytes"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// slack is how many bytes a reader may consume between checks for the end of the data. It covers the longest
// MCU: 10 blocks of 64 words of 31 bits.
const slack = 4096

// A stream is a scan's coded data without its stuffed zero bytes and restart
// markers, so that readers can load bits without looking at them. It is made
// on demand. Positions in it count bits.
type stream struct {
	source []byte // From the start of the scan's data to the end of the file.
	read   int    // The bytes of source that are used up.

	data []byte   // Arbitrary from size on, where at least slack bytes follow.
	size int      // In bytes.
	ends []uint32 // Of the restart intervals that are complete.
	done bool     // Whether the last of ends is the end of the scan.
	stop byte     // The marker that ends the scan. The end of the file counts as an end of image.
}

func (s *stream) reset(source []byte) {
	*s = stream{source: source, data: pixel.Resize(s.data, len(source)+slack), ends: s.ends[:0]}
}

// reach makes the data ready up to a position and slack bytes beyond, if the scan is that long.
func (s *stream) reach(at uint32) {
	for !s.done && s.size < int(at/8)+slack {
		s.copyRun(int(at/8) + slack - s.size)
	}
}

// finish makes the rest ready, and returns how many bytes of the source the scan takes.
func (s *stream) finish() int {
	s.reach(8 * uint32(len(s.source)))
	return s.read
}

// copyRun copies up to a 0xFF byte, and acts on what follows that. It may pass stuffed
// zeros on the way, within the given number of bytes.
func (s *stream) copyRun(wanted int) {
	read, written := unstuffVector(s.data[s.size:], s.source[s.read:min(s.read+wanted, len(s.source))])
	s.read, s.size = s.read+read, s.size+written
	rest := s.source[s.read:]
	n := bytes.IndexByte(rest, 0xFF)
	if n < 0 {
		n = len(rest)
	}
	s.size += copy(s.data[s.size:], rest[:n])
	next := n
	for next < len(rest) && rest[next] == 0xFF {
		next++
	}
	switch {
	case next < len(rest) && rest[next] == 0:
		s.data[s.size] = 0xFF
		s.size++
		s.read += next + 1
		return
	case next < len(rest) && rest[next] == markerRST0+byte(len(s.ends)%8):
		s.read += next + 1
	default:
		s.read += n
		s.done, s.stop = true, markerEOI
		if next < len(rest) {
			s.stop = rest[next]
		}
	}
	s.ends = append(s.ends, 8*uint32(s.size))
}

// start returns where a restart interval starts, once the one before it has been read.
func (s *stream) start(interval int) (uint32, error) {
	if interval == 0 {
		return 0, nil
	}
	for !s.done && len(s.ends) < interval {
		s.copyRun(slack)
	}
	if s.done && len(s.ends) <= interval {
		return 0, s.endedEarly(interval - 1)
	}
	return s.ends[interval-1], nil
}

// end returns where a restart interval ends, or how much of it is ready.
func (s *stream) end(interval int) uint32 {
	if interval < len(s.ends) {
		return s.ends[interval]
	}
	return 8 * uint32(s.size)
}

// check returns the error, if any, of a reader that has come to a position in
// an interval. If the reader is stuck, the word at that position is invalid.
func (s *stream) check(interval int, at uint32, stuck bool) error {
	switch end := s.end(interval); {
	case at > end, stuck && at+16 > end:
		return s.endedEarly(interval)
	case stuck:
		return errBadCode
	}
	return nil
}

// endedEarly explains why the data that should follow an interval's end is missing.
func (s *stream) endedEarly(interval int) error {
	switch {
	case !s.done || interval < len(s.ends)-1:
		return errShortInterval
	case s.stop == markerEOI:
		return errCutShort
	case isRestart(s.stop):
		return malformed("a restart marker is out of order")
	}
	return malformed("a marker interrupts the image data")
}
