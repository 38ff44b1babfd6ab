package salvage

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/tfshard/tfshard/internal/records/frame"
)

// sieve is an io.Writer that takes a damaged, uncompressed stream, and passes on its sound records.
type sieve struct {
	maxSize int64
	keep    func([]byte) error
	lose    func(Loss)

	buffer []byte
	start  int   // Of what is not yet judged.
	base   int64 // The offset of the buffer in the stream.

	searching bool // The framing is lost.
	loss      Loss // Under way if its Err is set.
	// Up to failedEnd, the bytes were already part of a payload that failed.
	// Going through them for each false header would take quadratic time.
	failedEnd int64
	ranges    rangeCRC
}

func (s *sieve) offset() int64 { return s.base + int64(s.start) }

func (s *sieve) Write(p []byte) (int, error) {
	if s.start > len(s.buffer)/2 {
		s.buffer, s.base, s.start = s.buffer[:copy(s.buffer, s.buffer[s.start:])], s.offset(), 0
		s.ranges.reset()
	}
	s.buffer = append(s.buffer, p...)
	return len(p), s.sift(false)
}

func (s *sieve) finish() error {
	if err := s.sift(true); err != nil {
		return err
	}
	if rest := len(s.buffer) - s.start; rest > 0 {
		s.reject(frame.ErrTruncated, rest)
	}
	s.endLoss()
	return nil
}

// sift judges as much of the buffer as it can without the bytes to come.
func (s *sieve) sift(atEnd bool) (err error) {
	for err == nil {
		if s.searching {
			passed, _ := frame.FindHeader(s.buffer[s.start:])
			s.start += passed
		}
		data := s.buffer[s.start:]
		if len(data) < frame.HeaderSize {
			break
		}
		switch size := binary.LittleEndian.Uint64(data); {
		case !frame.SoundHeader(data):
			s.search(frame.ErrLengthChecksum)
		case size > uint64(s.maxSize):
			s.search(frame.TooLarge(size, s.maxSize))
		case !atEnd && len(data) < int(size)+frame.Overhead+frame.HeaderSize:
			return nil
		case len(data) < int(size)+frame.Overhead:
			s.search(frame.ErrTruncated)
		default:
			err = s.judge(int(size))
		}
	}
	return err
}

// judge keeps or rejects a record whose header is sound, and whose bytes are all in the buffer.
func (s *sieve) judge(size int) error {
	from, to := s.start+frame.HeaderSize, s.start+frame.HeaderSize+size
	var crc uint32
	if s.offset() < s.failedEnd {
		crc = s.ranges.of(s.buffer, from, to)
	} else {
		crc = crc32.Checksum(s.buffer[from:to], frame.Castagnoli)
	}
	switch {
	case frame.Mask(crc) == binary.LittleEndian.Uint32(s.buffer[to:]):
		s.endLoss()
		s.start, s.searching = to+frame.FooterSize, false
		return s.keep(s.buffer[from:to:to])
	case !s.searching && s.offset() >= s.failedEnd && framingHolds(s.buffer[s.start+1:to+frame.FooterSize], s.buffer[to+frame.FooterSize:]):
		// What looks like records in there is only payload.
		s.reject(frame.ErrPayloadChecksum, size+frame.Overhead)
	default:
		// Bytes may be missing, and the next record may start inside this one.
		s.failedEnd = max(s.failedEnd, s.base+int64(to))
		s.search(frame.ErrPayloadChecksum)
	}
	return nil
}

// framingHolds reports whether a record truly ends where its header says. If just
// the right number of bytes is missing, that end is a later record's.
func framingHolds(body, next []byte) bool {
	if len(next) > 0 && (len(next) < frame.HeaderSize || !frame.SoundHeader(next)) {
		return false
	}
	for ; ; body = body[1:] {
		passed, found := frame.FindHeader(body)
		if body = body[passed:]; !found || binary.LittleEndian.Uint64(body)+frame.Overhead == uint64(len(body)) {
			return !found
		}
	}
}

func (s *sieve) search(cause error) {
	s.reject(cause, 1)
	s.searching = true
}

func (s *sieve) reject(cause error, size int) {
	if s.loss.Err == nil {
		s.loss = Loss{Start: s.offset(), Err: cause}
	}
	s.start += size
}

func (s *sieve) endLoss() {
	if s.loss.Err != nil {
		s.loss.End = s.offset()
		s.lose(s.loss)
		s.loss = Loss{}
	}
}
