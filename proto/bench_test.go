package proto_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	protobuf "google.golang.org/protobuf/proto"

	"github.com/tfshard/tfshard/proto"
)

const rowCount = 1 << 12

// rows returns payloads with an id, a label and floats, in varying key order.
func rows(floats int) [][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	payloads := make([][]byte, rowCount)
	shard := make([]byte, 0, rowCount*(4*floats+100))
	for i := range payloads {
		entries := [][]byte{
			entryOf("id", field(1, field(1, fmt.Appendf(nil, "row%08d", i)))),
			entryOf("label", field(3, field(1, varint(uint64(i%1000))))),
			entryOf("x", field(2, field(1, make([]byte, 4*floats)))),
		}
		random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		start := len(shard)
		shard = append(shard, field(1, entries...)...)
		payloads[i] = shard[start:]
	}
	return payloads
}

func BenchmarkRow(b *testing.B) {
	for _, floats := range []int{16, 128} {
		payloads := rows(floats)
		b.Run(fmt.Sprint("view/floats=", floats), func(b *testing.B) {
			var (
				view   proto.View
				ids    [][]byte
				labels []int64
				x      []float32
			)
			for i := 0; b.Loop(); i++ {
				if err := view.Parse(payloads[i%rowCount]); err != nil {
					b.Fatal(err)
				}
				ids = view.Get("id").AppendBytes(ids[:0])
				labels = view.Get("label").AppendInts(labels[:0])
				x = view.Get("x").AppendFloats(x[:0])
			}
		})
		b.Run(fmt.Sprint("generated/floats=", floats), func(b *testing.B) {
			var example proto.Example
			for i := 0; b.Loop(); i++ {
				if err := protobuf.Unmarshal(payloads[i%rowCount], &example); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkManyFeatures(b *testing.B) {
	for _, count := range []int{10, 40, 1000, 100_000} {
		var builder proto.Builder
		names := make([]string, count)
		for i := range names {
			names[i] = fmt.Sprint("feature/", i)
			builder.Ints(names[i], int64(i))
		}
		payload := builder.Append(nil)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var view proto.View
			for b.Loop() {
				require.NoError(b, view.Parse(payload))
				for _, name := range names {
					view.Get(name)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/feature")
		})
	}
}

func BenchmarkBuilder(b *testing.B) {
	var builder proto.Builder
	var payload []byte
	image, text := make([]byte, 8000), []byte("4fkq")
	for b.Loop() {
		builder.Reset()
		builder.Bytes("image", image)
		builder.Bytes("label", text)
		builder.Ints("width", 200)
		payload = builder.Append(payload[:0])
	}
}
