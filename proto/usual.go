package proto

import (
	"math"
	"unicode/utf8"
)

// addUsual adds entries from the start of a Features message for as long as they
// are what every writer makes of most features, an ASCII name and a single run:
//
//	tagEntry length  tagName length name  tagContent length  kind length  tagRun length run
//
// Every length but the name's reaches the entry's end. addUsual returns the rest,
// from the first field that is large, odd or faulty, for the full parser.
func (v *View) addUsual(message []byte) []byte {
	for {
		at, end := delimit(message, 0, tagEntry)
		if end > len(message) {
			return message
		}
		entry := message[:end]
		nameAt, nameEnd := delimit(entry, at, tagName)
		kindAt, contentEnd := delimit(entry, nameEnd, tagContent)
		if contentEnd != end || kindAt >= end {
			return message
		}
		at, listEnd := delimit(entry, kindAt, entry[kindAt])
		at, runEnd := delimit(entry, at, tagRun)
		if listEnd != end || runEnd != end {
			return message
		}
		name, kind, run := entry[nameAt:nameEnd], listKind(entry[kindAt]), entry[at:end:end]
		count := kind.count(run)
		if count < 0 || !isASCII(name) {
			return message
		}
		v.runs = append(v.runs, run)
		value := v.features.add(name)
		value.runs, value.count, value.kind, value.scattered = v.runs[len(v.runs)-1:], int32(count), kind, false
		message = message[end:]
	}
}

// delimit gives the bounds of the body of the field at an offset. If that has
// another tag or a body of 16 KiB or more, both are nowhere.
func delimit(message []byte, at int, tag byte) (start, end int) {
	if at < len(message)-2 && message[at] == tag {
		low := int(message[at+1])
		if low < 0x80 {
			return at + 2, at + 2 + low
		}
		if high := int(message[at+2]); high < 0x80 {
			return at + 3, at + 3 + low - 0x80 + high<<7
		}
	}
	return nowhere, nowhere
}

// nowhere is past the end of any payload.
const nowhere = math.MaxInt

func isASCII(text []byte) bool {
	for _, b := range text {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
