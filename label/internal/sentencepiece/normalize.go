package sentencepiece

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/tfshard/tfshard/label/internal/trie"
)

// SpaceMark stands for a space in a piece.
const SpaceMark = "▁"

// normalizer rewrites text as it was rewritten for training.
type normalizer struct {
	rules         rules
	verbatim      trie.Trie // The user-defined pieces.
	space         string    // What a space becomes.
	squeezeSpace  bool      // Drop outer spaces, and all but one of a run.
	dummySpace    bool      // Add a space, so that the first word is like the others.
	spaceIsSuffix bool      // Add it to the last word instead.
}

// normalize overwrites buffer with the result.
func (n *normalizer) normalize(buffer, text []byte) []byte {
	out := buffer[:0]
	if n.dummySpace && !n.spaceIsSuffix {
		out = append(out, n.space...)
	}
	afterSpace, blank := true, true
	for len(text) > 0 {
		part, size := n.next(text)
		text = text[size:]
		blank = blank && n.squeezeSpace && string(part) == " "
		if afterSpace && n.squeezeSpace {
			part = bytes.TrimLeft(part, " ")
		}
		for _, b := range part {
			if afterSpace = b == ' '; afterSpace {
				out = append(out, n.space...)
			} else {
				out = append(out, b)
			}
		}
	}
	if blank {
		return out[:0]
	}
	if n.squeezeSpace {
		out = bytes.TrimRight(out, n.space)
	}
	if n.dummySpace && n.spaceIsSuffix {
		out = append(out, n.space...)
	}
	return out
}

// next returns what the first size bytes of text become.
func (n *normalizer) next(text []byte) (part []byte, size int) {
	if size, _ = n.verbatim.Longest(text); size > 0 {
		return text[:size], size
	}
	if part, size = n.rules.longest(text); size > 0 {
		return part, size
	}
	_, size = utf8.DecodeRune(text)
	return text[:size], size
}

// rules is a model's compiled table of replacements, usually a form of NFKC.
type rules struct {
	units        []byte // A double-array trie in Darts-clone's layout, four bytes a unit.
	replacements []byte // Each ends in NUL. A leaf of the trie holds an offset.
}

const unitSize = 4

// parseRules reads the size of the trie, the trie, and then the replacements.
func parseRules(compiled []byte) (r rules, ok bool) {
	if len(compiled) < unitSize {
		return rules{}, len(compiled) == 0
	}
	size, rest := binary.LittleEndian.Uint32(compiled), compiled[unitSize:]
	if uint64(size) > uint64(len(rest)) {
		return rules{}, false
	}
	return rules{rest[:size], rest[size:]}, true
}

// unit is a node of the trie, or with its top bit set a leaf.
type unit uint32

const leafBit = 1 << 31

func (u unit) isReachedBy(b byte) bool { return u&(leafBit|0xff) == unit(b) }
func (u unit) hasLeaf() bool           { return u&(1<<8) != 0 }

// A node's position XOR its offset is the position of its leaf. That XOR a byte is the position of a child.
func (u unit) offset() uint32 {
	if u&(1<<9) != 0 {
		return uint32(u) >> 10 << 8
	}
	return uint32(u) >> 10
}

// unit returns the unit at a position. Outside the trie it returns a leaf, which ends the search.
func (r rules) unit(position uint32) unit {
	if position >= uint32(len(r.units)/unitSize) {
		return ^unit(0)
	}
	return unit(binary.LittleEndian.Uint32(r.units[position*unitSize:]))
}

// longest returns the replacement for the most bytes at the start of text.
func (r rules) longest(text []byte) (replacement []byte, size int) {
	position := r.unit(0).offset()
	for i, b := range text {
		position ^= uint32(b)
		node := r.unit(position)
		if !node.isReachedBy(b) {
			break
		}
		if position ^= node.offset(); !node.hasLeaf() {
			continue
		}
		if start := int(r.unit(position) &^ leafBit); start < len(r.replacements) {
			replacement, _, _ = bytes.Cut(r.replacements[start:], []byte{0})
			size = i + 1
		}
	}
	return replacement, size
}
