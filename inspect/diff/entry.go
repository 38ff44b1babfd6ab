package diff

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// entry is what is kept of a record. Its hashes are sums over features, so they do not depend on the features' order.
type entry struct {
	isNew, hasKey bool
	annotations   uint64
	content       uint64 // Covers all but the key and the annotations.
	image         uint64 // Where there is no image, it is the content.
	// name is the key, or else the record's place. label is for people to read.
	name, split, label []byte
}

// whole covers all features but the key, however they are divided into annotations and content.
func (e *entry) whole() uint64 { return e.annotations + e.content }

func (e *entry) append(dst []byte) []byte {
	dst = append(dst, byte(protowire.EncodeBool(e.isNew)), byte(protowire.EncodeBool(e.hasKey)))
	for _, hash := range [...]uint64{e.annotations, e.content, e.image} {
		dst = binary.LittleEndian.AppendUint64(dst, hash)
	}
	for _, text := range [...][]byte{e.name, e.split, e.label} {
		dst = protowire.AppendBytes(dst, text)
	}
	return dst
}

// decode reads what append wrote, and returns the rest. The entry borrows from encoded.
func (e *entry) decode(encoded []byte) (rest []byte) {
	e.isNew, e.hasKey, rest = encoded[0] == 1, encoded[1] == 1, encoded[2:]
	for _, hash := range [...]*uint64{&e.annotations, &e.content, &e.image} {
		*hash, rest = binary.LittleEndian.Uint64(rest), rest[8:]
	}
	for _, text := range [...]*[]byte{&e.name, &e.split, &e.label} {
		value, size := protowire.ConsumeBytes(rest)
		*text, rest = value, rest[size:]
	}
	return rest
}
