package proto

import (
	"encoding/binary"
	"unsafe"
)

// A shape is a payload without its values. Small records often have the shape of
// the one before. They then parse in the same way, with each name and run at the same place.
type shape struct {
	size        int // Of the payload, or 0 if no shape is known.
	words       []word
	names, runs []extent
	mask        []byte
	gathered    [][]byte

	// Learning costs as much as parsing, so it waits for a few payloads in a row that have one size.
	lastSize, streak int
}

// word is 8 bytes of a payload. Those of its bits that are in mask belong to the shape.
type word struct {
	at         int
	mask, bits uint64
}

type extent struct{ start, end int }

// Fits reports whether a payload is known to differ from the one that was parsed last only in its values,
// and not in their numbers or sizes. The view learns that from a few small payloads in a row that are alike.
func (v *View) Fits(payload []byte) bool {
	s := &v.shape
	if len(payload) != s.size || s.size == 0 {
		return false
	}
	var differs uint64
	for _, w := range s.words {
		differs |= binary.LittleEndian.Uint64(payload[w.at:])&w.mask ^ w.bits
	}
	return differs == 0
}

// Gather returns a feature of many payloads as one list, without parsing
// them. [View.Fits] must hold for each. The result is valid until the next Gather.
func (v *View) Gather(name string, payloads [][]byte) Value {
	i := v.features.find(name)
	if i < 0 {
		return Value{}
	}
	run, runs := v.shape.runs[i], v.shape.gathered[:0]
	for _, payload := range payloads {
		runs = append(runs, payload[run.start:run.end:run.end])
	}
	v.shape.gathered = runs
	one := v.features.entries[i].content
	return Value{runs: runs, count: one.count * int32(len(runs)), kind: one.kind}
}

// moveTo turns the view to a payload that fits its shape.
func (v *View) moveTo(payload []byte) {
	for i, name := range v.shape.names {
		e, run := &v.features.entries[i], v.shape.runs[i]
		e.name, e.content.runs[0] = payload[name.start:name.end], payload[run.start:run.end:run.end]
	}
	v.shape.streak = 0
}

// learn notes the shape of the payload that was just parsed, if it is small and each feature is one run.
func (v *View) learn(payload []byte) {
	const wordSize, largest, patience = 8, 4 << 10, 2
	s := &v.shape
	if s.streak++; len(payload) != s.lastSize {
		s.lastSize, s.streak = len(payload), 0
	}
	// Where payloads of one size keep changing shape, it tries ever less often.
	if s.streak < patience || s.streak&(s.streak-1) != 0 || len(payload) < wordSize || len(payload) > largest || len(v.lists.entries) > 0 {
		return
	}
	s.words, s.names, s.runs, s.mask = s.words[:0], s.names[:0], s.runs[:0], s.mask[:0]
	for range payload {
		s.mask = append(s.mask, 0xff)
	}
	for _, e := range v.features.entries {
		if len(e.content.runs) != 1 || len(e.name) == 0 || len(e.content.runs[0]) == 0 {
			return
		}
		run := extentOf(e.content.runs[0], payload)
		s.names, s.runs = append(s.names, extentOf(e.name, payload)), append(s.runs, run)
		e.content.kind.maskValues(s.mask[run.start:run.end], e.content.runs[0])
	}
	for at := 0; at < len(payload); at += wordSize {
		at := min(at, len(payload)-wordSize)
		if mask := binary.LittleEndian.Uint64(s.mask[at:]); mask != 0 {
			s.words = append(s.words, word{at, mask, mask & binary.LittleEndian.Uint64(payload[at:])})
		}
	}
	s.size = len(payload)
}

// maskValues clears the bits of mask that can change without making a run malformed or changing its count.
func (k Kind) maskValues(mask, run []byte) {
	clear(mask)
	for i, size := 0, 1; i < len(run) && k == Int64; i, size = i+1, size+1 {
		if mask[i] = 0x80; size == binary.MaxVarintLen64 {
			mask[i] = 0xfe
		}
		if run[i] < 0x80 {
			size = 0
		}
	}
}

// extentOf returns the place of a part of a payload. The part must not be empty.
func extentOf(part, payload []byte) extent {
	start := int(uintptr(unsafe.Pointer(&part[0])) - uintptr(unsafe.Pointer(&payload[0])))
	return extent{start, start + len(part)}
}
