package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

var compressions = []record.Compression{record.None, record.Gzip, record.Zlib, record.Snappy}

// example makes an Example from names, each followed by its value.
func example(pairs ...any) []byte {
	var builder proto.Builder
	for i := 0; i < len(pairs); i += 2 {
		switch name := pairs[i].(string); value := pairs[i+1].(type) {
		case []byte:
			builder.Bytes(name, value)
		case string:
			builder.Bytes(name, []byte(value))
		case int:
			builder.Ints(name, int64(value))
		case float64:
			builder.Floats(name, float32(value))
		}
	}
	return builder.Append(nil)
}

// rows returns Examples that differ, numbered from first.
func rows(first, count int) (payloads [][]byte) {
	for n := first; n < first+count; n++ {
		payloads = append(payloads, example("key", fmt.Sprint("row ", n), "n", n))
	}
	return payloads
}

func plain(payloads ...[]byte) []byte { return fixture.Records(record.None, payloads...) }

func publish(t testing.TB, manifest shard.Manifest, compression record.Compression, shards ...[][]byte) fixture.Files {
	disk := new(storetest.Memory)
	require.NoError(t, fixture.Publish(t.Context(), "data", publishing.Options{Store: disk}, manifest, compression, shards...))
	return disk.Files("data")
}

// diskOf holds the files in the folder "data".
func diskOf(t testing.TB, files fixture.Files) *storetest.Memory {
	return storetest.NewMemory(t, "data", files)
}

func verify(t testing.TB, files fixture.Files, options check.Options) *check.Report {
	options.Shards.Store = diskOf(t, files)
	report, err := check.Verify(t.Context(), []string{"data"}, options)
	require.Equal(t, report.Problems.Err(), err)
	return report
}

// faults gives the problems, a line each.
func faults(t testing.TB, files fixture.Files, options check.Options) string {
	var lines strings.Builder
	for _, fault := range sameOnCluster(t, files, options).Problems {
		lines.WriteString(strings.TrimPrefix(strings.ReplaceAll(fault.Error(), `data\`, "data/"), "data/") + "\n")
	}
	return lines.String()
}

// payloadsIn reads a set as the loader would.
func payloadsIn(t testing.TB, files store.Store, folder string) (payloads [][]byte) {
	set, err := shard.Open(t.Context(), folder, shard.Options{Store: files})
	require.NoError(t, err)
	count, err := set.Len(t.Context())
	require.NoError(t, err)
	for n := range count {
		payload, err := set.Record(t.Context(), n)
		require.NoError(t, err)
		payloads = append(payloads, payload)
	}
	return payloads
}
