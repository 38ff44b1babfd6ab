package proto_test

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"
)

func varint(n uint64) []byte { return protowire.AppendVarint(nil, n) }

func tag(number protowire.Number, wireType protowire.Type) []byte {
	return protowire.AppendTag(nil, number, wireType)
}

func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(tag(number, protowire.BytesType), slices.Concat(parts...))
}

func entryOf(name string, content ...[]byte) []byte {
	return field(1, field(1, []byte(name)), field(2, content...))
}

// writer draws valid payloads. At an oddity of 0 they are as real writers make
// them. Above it, that many choices in 20 use a freedom of the wire format.
type writer struct {
	*rapid.T
	oddity int
}

func drawPayload(t *rapid.T) []byte {
	w := writer{t, rapid.SampledFrom([]int{0, 1, 6}).Draw(t, "oddity")}
	features := func() []byte { return w.field(1, w.entries(w.feature)) }
	lists := func() []byte {
		return w.field(2, w.entries(func() []byte {
			return w.repeat(3, func() []byte { return w.field(1, w.feature()) })
		}))
	}
	return w.message(features, lists)
}

func (w writer) upTo(n int) int { return rapid.IntRange(0, n).Draw(w.T, "n") }

func (w writer) odd() bool { return w.upTo(19) >= 20-w.oddity }

func (w writer) bytes(size int) []byte {
	return rapid.SliceOfN(rapid.Byte(), size, size).Draw(w.T, "bytes")
}

func (w writer) repeat(most int, part func() []byte) (parts []byte) {
	for range w.upTo(most) {
		parts = append(parts, part()...)
	}
	return parts
}

// message has each field once and in order, or else any of them among unknown ones.
func (w writer) message(fields ...func() []byte) (message []byte) {
	if w.odd() {
		fields = append(fields, w.unknown)
		return w.repeat(4, func() []byte { return fields[w.upTo(len(fields)-1)]() })
	}
	for _, field := range fields {
		message = append(message, field()...)
	}
	return message
}

// varint may spend a needless byte.
func (w writer) varint(n uint64) []byte {
	encoded := varint(n)
	if len(encoded) < 10 && w.odd() {
		encoded[len(encoded)-1] |= 0x80
		return append(encoded, 0)
	}
	return encoded
}

func (w writer) field(number protowire.Number, body []byte) []byte {
	return slices.Concat(w.varint(protowire.EncodeTag(number, protowire.BytesType)), w.varint(uint64(len(body))), body)
}

// unknown is a field with a number, or a wire type, that our messages lack.
func (w writer) unknown() []byte {
	number := rapid.SampledFrom([]protowire.Number{1, 2, 3, 4, 17, 33, protowire.MaxValidNumber}).Draw(w.T, "number")
	switch w.upTo(4) {
	case 0:
		return append(tag(number, protowire.VarintType), w.int()...)
	case 1:
		return append(tag(number, protowire.Fixed32Type), w.bytes(4)...)
	case 2:
		return append(tag(number, protowire.Fixed64Type), w.bytes(8)...)
	case 3:
		return slices.Concat(tag(number, protowire.StartGroupType), field(1, w.bytes(2)), tag(number, protowire.EndGroupType))
	}
	return w.field(max(number, 4), w.bytes(3))
}

func (w writer) entries(content func() []byte) []byte {
	names := rapid.OneOf(rapid.SampledFrom([]string{"", "a", "b", "é"}), rapid.StringN(0, 70, -1))
	name := func() []byte { return w.field(1, []byte(names.Draw(w.T, "name"))) }
	entry := func() []byte { return w.field(1, w.message(name, func() []byte { return w.field(2, content()) })) }
	return w.repeat(20, func() []byte { return w.message(entry) })
}

func (w writer) int() []byte { return w.varint(uint64(rapid.Int64().Draw(w.T, "int"))) }

func (w writer) feature() []byte {
	return w.message(func() []byte {
		switch w.upTo(2) {
		case 0:
			return w.field(1, w.repeat(2, func() []byte { return w.field(1, w.bytes(w.upTo(140))) }))
		case 1:
			return w.field(2, w.numbers(protowire.Fixed32Type, func() []byte { return w.bytes(4) }))
		}
		return w.field(3, w.numbers(protowire.VarintType, w.int))
	})
}

func (w writer) numbers(unpacked protowire.Type, number func() []byte) []byte {
	return w.message(func() []byte {
		if w.odd() {
			return append(tag(1, unpacked), number()...)
		}
		return w.field(1, w.repeat(5, number))
	})
}
