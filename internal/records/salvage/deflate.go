package salvage

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/record"
)

// A deflate stream is a series of blocks, each of which starts at any bit and may
// copy from the 32 KiB before it. After damage the mender looks for the start of a
// later block, and inflates from there with a blank history. Records that copy
// nothing from before the damage come out whole, as photos mostly do.
var blankHistory [32 << 10]byte

// rescueDeflate inflates what it can of a stretch that holds no sound gzip member or zlib stream.
func (m *mender) rescueDeflate(start, end int64) {
	wrapperSize, trailerSize := int64(10), int64(8)
	if m.compression == record.Zlib {
		wrapperSize, trailerSize = 2, 4
	}
	loss := Loss{Start: start, Compressed: true, Err: m.damage(nil)}
	for offset := start; offset < end && m.err() == nil; offset++ {
		var written int64
		var err error
		atUnit := m.startsUnit(offset) && (offset == start || m.compression == record.Gzip) // Zlib's mark is too weak to search for.
		if atUnit {
			written, err = m.expandUnit(offset, end, m)
		} else {
			written, err = m.inflateBlocks(offset, end, offset == start+wrapperSize)
		}
		if written == 0 {
			continue
		}
		if loss.End = offset; loss.End > loss.Start {
			m.lose(loss)
		}
		loss.Start, loss.Err = m.reached(), m.damage(err)
		if err == nil && !atUnit {
			loss.Start += trailerSize
		}
		// Even with all its bytes read, a unit that failed is a loss: it may have held more.
		if err != nil && loss.Start >= end {
			loss.Start = end - 1
			break
		}
		offset = loss.Start - 1
	}
	if loss.End = end; loss.End > loss.Start {
		m.lose(loss)
	}
}

// inflateBlocks inflates from the first bit of a byte at which a block seems to start, or is expected.
func (m *mender) inflateBlocks(offset, end int64, expected bool) (written int64, err error) {
	head := m.file.peek(offset)
	if expected || startsStoredBlock(head) {
		written, err = m.inflate(offset, 0, end)
	}
	low, high := binary.LittleEndian.Uint64(head), binary.LittleEndian.Uint64(head[8:])
	for bit := 0; bit < 8 && written == 0; bit++ {
		if startsDynamicBlock(low>>bit, low>>(bit+17)|high<<(47-bit)) {
			written, err = m.inflate(offset, bit, end)
		}
	}
	return written, err
}

// startsStoredBlock looks for a length and its complement, behind a header at the start of a byte.
func startsStoredBlock(head []byte) bool {
	return head[0] <= 1 && binary.LittleEndian.Uint16(head[1:]) == ^binary.LittleEndian.Uint16(head[3:])
}

// startsDynamicBlock checks a block's type and counts, and that the three-bit
// lengths behind them make a complete code (RFC 1951, section 3.2.7).
func startsDynamicBlock(header, lengths uint64) bool {
	if header>>1&3 != 2 || header>>3&31 > 29 || header>>8&31 > 29 {
		return false
	}
	const whole = 1 << 7
	used := uint64(0)
	for range header>>13&15 + 4 {
		used += whole >> (lengths & 7) & (whole - 1)
		lengths >>= 3
	}
	return used == whole
}

func (m *mender) inflate(offset int64, bit int, end int64) (int64, error) {
	m.seek(offset, end)
	source := &shiftedStart{Reader: m.in}
	var filler int
	if bit > 0 {
		first, _ := m.in.ReadByte()
		source.lead, filler = leadIn(first, bit)
	}
	if m.flate == nil {
		m.flate = flate.NewReader(source)
	}
	err := m.flate.(flate.Resetter).Reset(source, blankHistory[:])
	if err == nil {
		_, err = io.ReadFull(m.flate, m.buffer[:filler])
	}
	if err != nil {
		return 0, errors.Join(frame.ErrCompression, err)
	}
	return m.pour(m, m.flate)
}

// leadIn returns whole blocks that end just short of the given bit of first, and
// then the rest of first. They expand to filler bytes. Shifting the stream instead
// would move the byte boundaries to which stored blocks keep.
func leadIn(first byte, bit int) (lead []byte, filler int) {
	// A block of the fixed code, with the literal 255 and the end mark.
	const block, blockBits = 0b0000000_111111111_01_0, 19
	var pending uint64
	var count int
	for ; count != bit; filler++ {
		pending |= block << count
		for count += blockBits; count >= 8; count -= 8 {
			lead, pending = append(lead, byte(pending)), pending>>8
		}
	}
	return append(lead, first>>bit<<bit|byte(pending)), filler
}

// shiftedStart reads lead and then Reader, and reads no byte ahead.
type shiftedStart struct {
	lead []byte
	flate.Reader
}

func (s *shiftedStart) ReadByte() (byte, error) {
	if len(s.lead) == 0 {
		return s.Reader.ReadByte()
	}
	first := s.lead[0]
	s.lead = s.lead[1:]
	return first, nil
}
