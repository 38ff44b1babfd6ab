package proto_test

import (
	"encoding/hex"
	"testing"

	legacy "github.com/golang/protobuf/proto" //nolint:staticcheck // Much TensorFlow code in Go still uses it.
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	protobuf "google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	_ "github.com/tfshard/tfshard/internal/testing/testenv" // Seeds rapid.
	"github.com/tfshard/tfshard/proto"
)

func TestBuilderEqualsGeneratedMarshaller(t *testing.T) {
	var builder proto.Builder
	rapid.Check(t, func(t *rapid.T) {
		builder.Reset()
		features := map[string]*proto.Feature{}
		requireEqual := func() {
			example := &proto.Example{Features: &proto.Features{Feature: features}}
			want, err := protobuf.MarshalOptions{Deterministic: true}.MarshalAppend([]byte("kept"), example)
			require.NoError(t, err)
			require.Equal(t, want, builder.Append([]byte("kept")))
		}
		for _, name := range rapid.SliceOf(rapid.StringMatching("[abé]{0,2}|x{126,129}")).Draw(t, "names") {
			switch rapid.IntRange(0, 3).Draw(t, "action") {
			case 0:
				values := rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, 200)).Draw(t, "bytes")
				builder.Bytes(name, values...)
				features[name] = &proto.Feature{Kind: &proto.Feature_BytesList{BytesList: &proto.BytesList{Value: values}}}
			case 1:
				values := rapid.SliceOf(rapid.Float32()).Draw(t, "floats")
				builder.Floats(name, values...)
				features[name] = &proto.Feature{Kind: &proto.Feature_FloatList{FloatList: &proto.FloatList{Value: values}}}
			case 2:
				values := rapid.SliceOf(rapid.Int64()).Draw(t, "ints")
				builder.Ints(name, values...)
				features[name] = &proto.Feature{Kind: &proto.Feature_Int64List{Int64List: &proto.Int64List{Value: values}}}
			default:
				requireEqual()
			}
		}
		requireEqual()
	})
}

func TestBuilderDoesNotAllocate(t *testing.T) {
	var builder proto.Builder
	image, payload := make([]byte, 1000), make([]byte, 0, 2000)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		builder.Reset()
		builder.Ints("label", 1)
		builder.Bytes("image", image)
		builder.Floats("box", 0, 0, 1, 1)
		builder.Append(payload)
	}))
}

func TestMessagesWorkWithTheOlderProtobufPackage(t *testing.T) {
	const writtenByTensorFlow = "0a0d0a0b0a016112061a040a020102" // {"a": [1, 2]}
	payload, err := hex.DecodeString(writtenByTensorFlow)
	require.NoError(t, err)

	var example proto.Example
	require.NoError(t, legacy.Unmarshal(payload, &example))
	assert.Equal(t, []int64{1, 2}, example.GetFeatures().GetFeature()["a"].GetInt64List().GetValue())
	again, err := legacy.Marshal(&example)
	require.NoError(t, err)
	assert.Equal(t, payload, again)
}

func TestMessagesDoNotTakeTensorFlowsNames(t *testing.T) {
	message := new(proto.Example).ProtoReflect().Descriptor()
	assert.EqualValues(t, "tfshard.Example", message.FullName())
	assert.Equal(t, "tfshard/proto/example.proto", message.ParentFile().Path())
}
