package proto_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	protobuf "google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/proto"
)

// contents is a feature in a form that compares alike whichever parser read it.
type contents struct {
	Kind      proto.Kind
	Len       int
	Texts     []string
	FloatBits []uint32
	Ints      []int64
}

func contentsOf(kind proto.Kind, length int, texts [][]byte, floats []float32, ints []int64) contents {
	c := contents{Kind: kind, Len: length, Ints: append([]int64(nil), ints...)}
	for _, text := range texts {
		c.Texts = append(c.Texts, string(text))
	}
	for _, float := range floats {
		if math.IsNaN(float64(float)) {
			float = float32(math.NaN())
		}
		c.FloatBits = append(c.FloatBits, math.Float32bits(float))
	}
	return c
}

func viewed(value proto.Value) contents {
	return contentsOf(value.Kind(), value.Len(), value.AppendBytes(nil), value.AppendFloats(nil), value.AppendInts(nil))
}

func generated(feature *proto.Feature) contents {
	var kind proto.Kind
	switch feature.GetKind().(type) {
	case *proto.Feature_BytesList:
		kind = proto.Bytes
	case *proto.Feature_FloatList:
		kind = proto.Float
	case *proto.Feature_Int64List:
		kind = proto.Int64
	}
	texts, floats, ints := feature.GetBytesList().GetValue(), feature.GetFloatList().GetValue(), feature.GetInt64List().GetValue()
	return contentsOf(kind, len(texts)+len(floats)+len(ints), texts, floats, ints)
}

// requireAgreement holds the view to the generated parser, and returns their verdict.
func requireAgreement(t require.TestingT, view *proto.View, payload []byte) (valid bool) {
	var want proto.SequenceExample
	wantErr, err := protobuf.Unmarshal(payload, &want), view.Parse(payload)
	require.Equal(t, wantErr == nil, err == nil, "payload %x: generated says %v, view says %v", payload, wantErr, err)
	if err != nil {
		want.Reset()
	}

	features := want.GetContext().GetFeature()
	for name, value := range view.All() {
		require.Contains(t, features, string(name))
		require.Equal(t, generated(features[string(name)]), viewed(value))
		require.Equal(t, viewed(value), viewed(view.Get(string(name))))
		delete(features, string(name))
	}
	require.Empty(t, features)

	lists := want.GetFeatureLists().GetFeatureList()
	for name, steps := range view.Lists() {
		require.Contains(t, lists, string(name))
		wantSteps := lists[string(name)].GetFeature()
		require.Len(t, steps, len(wantSteps))
		for i, step := range steps {
			require.Equal(t, generated(wantSteps[i]), viewed(step))
		}
		byName, found := view.List(string(name))
		require.True(t, found)
		require.Equal(t, steps, byName)
		delete(lists, string(name))
	}
	require.Empty(t, lists)
	return err == nil
}

func TestViewEqualsGeneratedParser(t *testing.T) {
	var view proto.View
	rapid.Check(t, func(t *rapid.T) {
		payload := drawPayload(t)
		require.True(t, requireAgreement(t, &view, payload))
		require.True(t, requireAgreement(t, &view, slices.Concat(payload, drawPayload(t))))
		for i := 0; i < 10 && len(payload) > 0; i++ {
			damaged, at := slices.Clone(payload), rapid.IntRange(0, len(payload)-1).Draw(t, "at")
			damaged[at] = rapid.Byte().Draw(t, "byte")
			requireAgreement(t, &view, damaged)
			requireAgreement(t, &view, payload[:at])
		}
	})
}

var usualPayload = field(1,
	entryOf("id", field(1, field(1, []byte("row")))),
	entryOf("n", field(3, field(1, varint(300), varint(math.MaxUint64)))),
	entryOf("x", field(2, field(1, []byte{0, 0, 0x80, 0x3f}))),
)

func TestEveryChangedByteOfAUsualPayload(t *testing.T) {
	var view proto.View
	for at := range usualPayload {
		damaged := slices.Clone(usualPayload)
		for b := range 256 {
			damaged[at] = byte(b)
			requireAgreement(t, &view, damaged)
			require.NoError(t, view.Parse(nil))
			for range 5 {
				require.NoError(t, view.Parse(usualPayload))
			}
			require.True(t, view.Fits(usualPayload)) // So the second parse meets a known shape.
			requireAgreement(t, &view, damaged)
		}
	}
}

func TestSizesAroundLongerLengths(t *testing.T) {
	var view proto.View
	for size := range 400 {
		if size >= 300 {
			size += 1<<14 - 350
		}
		filler := slices.Repeat([]byte{'\n'}, size)
		require.True(t, requireAgreement(t, &view, field(1, entryOf("a", field(1, field(1, filler))))))
		require.True(t, requireAgreement(t, &view, field(1, entryOf(string(filler), field(1, field(1))))))
	}
}

func FuzzView(f *testing.F) {
	f.Add(usualPayload)
	for seed := range 20 {
		f.Add(rapid.Custom(drawPayload).Example(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) { requireAgreement(t, new(proto.View), payload) })
}

func TestErrorNamesPlaceAndCause(t *testing.T) {
	for _, test := range []struct {
		payload []byte
		want    proto.ParseError
	}{
		{usualPayload[:20], proto.ParseError{Offset: 0, Reason: "a field is malformed or cut short"}},
		{field(1, entryOf("a", []byte{0x0a, 9})), proto.ParseError{Offset: 9, Reason: "a field is malformed or cut short"}},
		{field(1, entryOf("\xff")), proto.ParseError{Offset: 6, Reason: "a feature's name is not UTF-8"}},
		{field(1, entryOf("a", field(2, field(1, []byte{1})))), proto.ParseError{Offset: 13, Reason: "a list of float values has a malformed number"}},
		{field(1, entryOf("a", field(3, field(1, []byte{1, 0x80})))), proto.ParseError{Offset: 13, Reason: "a list of int64 values has a malformed number"}},
	} {
		var got *proto.ParseError
		require.ErrorAs(t, new(proto.View).Parse(test.payload), &got)
		assert.Equal(t, test.want, *got)
	}
}

func TestSingleValues(t *testing.T) {
	var view proto.View
	payload := slices.Concat(usualPayload, field(1, entryOf("one", field(3, field(1), field(1, varint(7))))))
	require.NoError(t, view.Parse(payload))

	id, ok := view.Get("id").Bytes()
	assert.True(t, ok)
	assert.Equal(t, "row", string(id))
	assert.Equal(t, len(id), cap(id), "appending to it must not overwrite the payload")
	one, ok := view.Get("one").Int()
	assert.True(t, ok)
	assert.EqualValues(t, 7, one)
	assert.Equal(t, []float32{5, 1}, view.Get("x").AppendFloats([]float32{5}))

	for _, name := range []string{"n", "x", "absent"} {
		_, isBytes := view.Get(name).Bytes()
		_, isInt := view.Get(name).Int()
		_, isList := view.List(name)
		assert.False(t, isBytes || isInt || isList, name)
	}
	assert.Equal(t, proto.Missing, view.Get("absent").Kind())
}

func TestViewDoesNotAllocate(t *testing.T) {
	payload := field(2, entryOf("steps", field(1, field(1, field(1, make([]byte, 500))))))
	for i := range 50 {
		payload = append(payload, field(1, entryOf(fmt.Sprintf("%060d", i), field(3, field(1, varint(1)))))...)
	}
	var view proto.View
	var sum int64
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		require.NoError(t, view.Parse(payload))
		sum = 0
		for _, value := range view.All() {
			n, _ := value.Int()
			sum += n
		}
	}))
	assert.EqualValues(t, 50, sum)
}
