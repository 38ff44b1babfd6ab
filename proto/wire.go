package proto

import "google.golang.org/protobuf/encoding/protowire"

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

// cutField splits the first field off a message. Its body is what follows the
// tag and any length. A malformed field's body is the whole message.
func cutField(message []byte) (tag byte, body, rest []byte) {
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
