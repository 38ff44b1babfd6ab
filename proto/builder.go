package proto

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Builder writes Examples, with the bytes that the generated code gives when it
// marshals deterministically. The zero Builder is ready to use, and stops
// allocating once it has met its largest Example.
//
// Names must be UTF-8. Setting a name again replaces its feature.
type Builder struct {
	features []builtFeature
	runs     [][]byte // Backs every feature's runs.
	packed   []byte   // Backs the runs of numbers.
}

type builtFeature struct {
	name string
	kind Kind
	runs [][]byte
}

// Reset removes all features.
func (b *Builder) Reset() {
	// Let go of the caller's byte strings, which may be whole images.
	clear(b.features)
	clear(b.runs)
	b.features, b.runs, b.packed = b.features[:0], b.runs[:0], b.packed[:0]
}

// Bytes sets a feature of byte strings. They are copied only by Append, and must
// not change until then.
func (b *Builder) Bytes(name string, values ...[]byte) {
	b.set(name, Bytes, values...)
}

// Floats sets a feature of floating-point numbers.
func (b *Builder) Floats(name string, values ...float32) {
	start := len(b.packed)
	for _, value := range values {
		b.packed = binary.LittleEndian.AppendUint32(b.packed, math.Float32bits(value))
	}
	b.setPacked(name, Float, b.packed[start:])
}

// Ints sets a feature of integers.
func (b *Builder) Ints(name string, values ...int64) {
	start := len(b.packed)
	for _, value := range values {
		b.packed = binary.AppendUvarint(b.packed, uint64(value))
	}
	b.setPacked(name, Int64, b.packed[start:])
}

func (b *Builder) setPacked(name string, kind Kind, run []byte) {
	if len(run) == 0 {
		b.set(name, kind)
	} else {
		b.set(name, kind, run)
	}
}

func (b *Builder) set(name string, kind Kind, runs ...[]byte) {
	start := len(b.runs)
	b.runs = append(b.runs, runs...)
	b.features = append(b.features, builtFeature{name, kind, b.runs[start:]})
}

// Append appends the Example to dst, with its features sorted by name.
func (b *Builder) Append(dst []byte) []byte {
	b.sort()
	size := 0
	for _, feature := range b.features {
		size += fieldSize(feature.entrySize(feature.listSize()))
	}
	dst = appendHeader(slices.Grow(dst, fieldSize(size)), tagFeatures, size)
	for _, feature := range b.features {
		dst = feature.appendEntry(dst)
	}
	return dst
}

// sort orders the features by name, and keeps the last that was set of each.
func (b *Builder) sort() {
	slices.Reverse(b.features)
	slices.SortStableFunc(b.features, func(x, y builtFeature) int { return cmp.Compare(x.name, y.name) })
	b.features = slices.CompactFunc(b.features, func(x, y builtFeature) bool { return x.name == y.name })
}

func (f builtFeature) listSize() int {
	size := 0
	for _, run := range f.runs {
		size += fieldSize(len(run))
	}
	return size
}

func (f builtFeature) entrySize(listSize int) int {
	return fieldSize(len(f.name)) + fieldSize(fieldSize(listSize))
}

func (f builtFeature) appendEntry(dst []byte) []byte {
	listSize := f.listSize()
	dst = appendHeader(dst, tagEntry, f.entrySize(listSize))
	dst = append(appendHeader(dst, tagName, len(f.name)), f.name...)
	dst = appendHeader(dst, tagContent, fieldSize(listSize))
	dst = appendHeader(dst, f.kind.tag(), listSize)
	for _, run := range f.runs {
		dst = append(appendHeader(dst, tagRun, len(run)), run...)
	}
	return dst
}

// fieldSize gives the size of a field with its tag and length.
func fieldSize(bodySize int) int { return 1 + protowire.SizeBytes(bodySize) }

func appendHeader(dst []byte, tag byte, bodySize int) []byte {
	return binary.AppendUvarint(append(dst, tag), uint64(bodySize))
}
