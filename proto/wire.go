package proto

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// A tag starts each field: its number, shifted, and its wire type.
const (
	delimited = byte(protowire.BytesType)

	tagFeatures     = 1<<3 | delimited // In Example and SequenceExample.
	tagFeatureLists = 2<<3 | delimited // In SequenceExample.
	tagEntry        = 1<<3 | delimited // In Features and FeatureLists.
	tagName         = 1<<3 | delimited // In an entry.
	tagContent      = 2<<3 | delimited // In an entry.
	tagStep         = 1<<3 | delimited // In FeatureList.

	// In BytesList, FloatList and Int64List.
	tagRun       = 1<<3 | delimited
	tagLoneFloat = 1<<3 | byte(protowire.Fixed32Type)
	tagLoneInt   = 1<<3 | byte(protowire.VarintType)

	// No field of ours has these.
	tagMalformed byte = 0
	tagUnknown   byte = 0xff
)

// tag gives the tag of a Feature's list of kind k.
func (k Kind) tag() byte { return byte(k)<<3 | delimited }

// listKind gives the kind of list that a tag starts in a Feature, if any.
func listKind(tag byte) Kind {
	if kind := Kind(tag >> 3); kind <= Int64 && tag == kind.tag() {
		return kind
	}
	return Missing
}

// count gives the number of values in a run of kind k, or -1 if it is malformed.
func (k Kind) count(run []byte) int {
	switch {
	case k == Bytes:
		return 1
	case k == Float && len(run)%floatSize == 0:
		return len(run) / floatSize
	case k == Int64:
		return countVarints(run)
	}
	return -1
}

func countVarints(run []byte) int {
	count, size := 0, 0
	for _, b := range run {
		// The tenth byte has room for bit 64 alone.
		if size++; size == binary.MaxVarintLen64 && b > 1 {
			return -1
		}
		if b < 0x80 {
			count, size = count+1, 0
		}
	}
	if size > 0 {
		return -1
	}
	return count
}

// cutField splits the first field off a message. Its body is what follows the
// tag and any length. A malformed field's body is the whole message.
func cutField(message []byte) (tag byte, body, rest []byte) {
	// Nearly every field is short and delimited, with a number of 1 or 2.
	if len(message) > 0 && (message[0] == 1<<3|delimited || message[0] == 2<<3|delimited) {
		if start, end := delimit(message, 0, message[0]); end <= len(message) {
			return message[0], message[start:end], message[end:]
		}
	}
	number, wireType, tagSize := protowire.ConsumeTag(message)
	if tagSize < 0 || !number.IsValid() {
		return tagMalformed, message, nil
	}
	var size int
	if wireType == protowire.BytesType {
		body, size = protowire.ConsumeBytes(message[tagSize:])
	} else {
		size = protowire.ConsumeFieldValue(number, wireType, message[tagSize:])
		body = message[tagSize : tagSize+max(size, 0)]
	}
	if size < 0 {
		return tagMalformed, message, nil
	}
	return byte(min(protowire.EncodeTag(number, wireType), uint64(tagUnknown))), body, message[tagSize+size:]
}
