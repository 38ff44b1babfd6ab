package dump_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/dump"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	_ "github.com/tfshard/tfshard/internal/testing/testenv" // Seeds rapid.
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
)

func stream(payloads ...[]byte) *inspect.Input {
	return inspect.Stream("in", bytes.NewReader(fixture.Records(record.None, payloads...)), record.ReaderOptions{})
}

func text(t testing.TB, in *inspect.Input, options dump.Options) string {
	t.Helper()
	var out strings.Builder
	_, err := dump.Write(t.Context(), &out, in, options)
	require.NoError(t, err)
	return out.String()
}

func restore(t testing.TB, lines string) (*inspect.Input, error) {
	files := new(storetest.Memory)
	if _, err := dump.Restore(t.Context(), "lines", strings.NewReader(lines), "data", reshard.Options{Store: files, Workers: 1}); err != nil {
		return nil, err
	}
	return inspect.Open(t.Context(), "data", shard.Options{Store: files})
}

// numbered is a set of four shards, whose records have the keys k0, k1 and so on.
func numbered(t *testing.T, compression record.Compression, each int) (*inspect.Input, string) {
	shards := make([][][]byte, 4)
	for n := range len(shards) * each {
		shards[n/each] = append(shards[n/each], fixture.Features{"key": fmt.Sprint("k", n), "n": n}.Example())
	}
	folder := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{}, compression, shards...))
	in, err := inspect.Open(t.Context(), folder, shard.Options{})
	require.NoError(t, err)
	return in, folder
}

func numbersIn(t *testing.T, lines string) (numbers []int) {
	for line := range strings.Lines(lines) {
		var parsed struct{ Features struct{ N []int } }
		require.NoError(t, json.Unmarshal([]byte(line), &parsed))
		numbers = append(numbers, parsed.Features.N...)
	}
	return numbers
}

func TestAwkwardValuesAreSpelledWithoutLoss(t *testing.T) {
	payload := fixture.Features{
		"b": [][]byte{{0xff}, []byte("é\x1b\"")}, "f": []float32{float32(math.NaN()), float32(math.Inf(-1)), 0.1},
		"i": []int64{math.MinInt64, 1<<53 + 1, 7}, "image": fixture.PNG(3, 2, 0),
	}.Example()
	assert.Equal(t, `{"file":"in","record":0,"split":"default","features":{"b":[{"base64":"/w=="},"é\u001b\""],"f":["NaN","-Infinity",0.1],`+
		fmt.Sprintf(`"i":["-9223372036854775808","9007199254740993",7],"image":[{"bytes":%d,"format":"PNG","width":3,"height":2}]}}`, len(fixture.PNG(3, 2, 0)))+"\n"+
		`{"file":"in","record":1,"split":"default","payload":"no Example"}`+"\n",
		text(t, stream(payload, []byte("no Example")), dump.Options{}))
}

func TestTheFullFormRestoresEveryPayload(t *testing.T) {
	value := rapid.OneOf(rapid.SliceOf(rapid.SliceOf(rapid.Byte())).AsAny(), rapid.SliceOf(rapid.Int64()).AsAny(), rapid.SliceOf(rapid.Float32()).AsAny(), rapid.String().AsAny())
	rapid.Check(t, func(r *rapid.T) {
		payloads := [][]byte{fixture.Features(rapid.MapOf(rapid.String(), value).Draw(r, "features")).Example(), append([]byte{0xff}, rapid.SliceOf(rapid.Byte()).Draw(r, "other")...), {}}
		again, err := restore(t, text(t, stream(payloads...), dump.Options{Full: true}))
		require.NoError(r, err)
		require.Equal(r, string(bytes.Join(payloads, nil)), text(t, again, dump.Options{Raw: true}))
	})
}

func TestRecordsKeepTheirOrderUnderAnyNumberOfWorkers(t *testing.T) {
	const each = 2500 // More than one flush.
	in, _ := numbered(t, record.None, each)
	one := text(t, in, dump.Options{Workers: 1})
	assert.IsIncreasing(t, numbersIn(t, one))
	assert.Equal(t, 4*each, strings.Count(one, "\n"))
	assert.True(t, one == text(t, in, dump.Options{Workers: 3}))
	assert.Equal(t, each+1, strings.Count(text(t, in, dump.Options{Limit: each + 1}), "\n"))
}

func TestDamageEndsTheLinesAfterTheLastSoundRecord(t *testing.T) {
	_, folder := numbered(t, record.None, 3)
	path := filepath.Join(folder, setfile.ShardName("train", 1, 4))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	content[len(content)-6] ^= 1
	require.NoError(t, os.WriteFile(path, content, 0o644))
	in, err := inspect.Open(t.Context(), folder, shard.Options{})
	require.NoError(t, err)

	var out strings.Builder
	written, err := dump.Write(t.Context(), &out, in, dump.Options{Workers: 4})
	require.ErrorIs(t, err, frame.ErrPayloadChecksum)
	assert.Equal(t, []int{0, 1, 2, 3, 4}, numbersIn(t, out.String()))
	assert.EqualValues(t, 5, written)
}

func TestGetFindsNumbersKeysAndPlaces(t *testing.T) {
	for _, compression := range []record.Compression{record.None, record.Gzip, record.Zlib} {
		in, _ := numbered(t, compression, 1500)
		var out strings.Builder
		_, err := dump.Get(t.Context(), &out, in, []string{"5999", "0", "k1501", setfile.ShardName("train", 2, 4) + ":1200"}, dump.Options{})
		require.NoError(t, err)
		assert.Equal(t, []int{5999, 0, 1501, 4200}, numbersIn(t, out.String()))
		for selector, message := range map[string]string{"6000": "it has 6,000 records", "k6000": `no record has the key "k6000"`} {
			_, err = dump.Get(t.Context(), &out, in, []string{selector}, dump.Options{})
			assert.ErrorContains(t, err, message)
		}
	}
}

const soundLine = `{"split":"test","class":"cat","features":{"image":{"bytes":["x"]},"label":{"int64":[1]}},"feature_lists":{"s":[{"float":["NaN"]},null]}}` + "\n"

func TestRestoreNamesTheBadRecord(t *testing.T) {
	for line, message := range map[string]string{
		`{"features":{"a":[1]}}`:                          "Options.Full",
		`{"features":{"a":{"int64":[1.5]}}}`:              "no 64-bit integer",
		`{"features":{"a":{"float":[1e39]}}}`:             "no 32-bit float",
		`{"features":{"a":{"int":[1]}}}`:                  `unknown field "int"`,
		`{"features":{"a":{"int64":[1],"float":[1]}}}`:    "more than one type",
		`{"features":{"a":{"bytes":[null]}}}`:             "neither a text",
		"{\"features\":{\"a\":{\"bytes\":[\"\xe9\"]}}}\n": "not UTF-8",
		`{"features":`: "ends inside",
		`{}`:           "either",
		strings.Replace(soundLine, "cat", "dog", 1): "an earlier record",
	} {
		_, err := restore(t, soundLine+line)
		var fault *problem.Error
		require.ErrorAs(t, err, &fault, line)
		assert.EqualValues(t, 1, fault.Record, line)
		assert.ErrorContains(t, err, message)
	}
}

func TestRestoreTakesTextAsWindowsSavesIt(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(soundLine)
	require.NoError(t, err)
	for _, lines := range []string{"\ufeff" + soundLine + "\r\n", wide} {
		in, err := restore(t, lines)
		require.NoError(t, err)
		assert.Equal(t, []string{"0", "cat"}, in.Files[0].Manifest().Classes)
	}
}

// FuzzRestore checks that whatever is accepted prints as text that restores to the same.
func FuzzRestore(f *testing.F) {
	f.Add(soundLine)
	f.Add(`{"payload":{"base64":"/w=="}} {"features":{"a":{"int64":["-9223372036854775808"]},"b":{"float":[-0,1e-45]},"c":{"bytes":[]},"d":null}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		first, err := restore(t, lines)
		if err != nil {
			return
		}
		full := text(t, first, dump.Options{Full: true, Workers: 1})
		second, err := restore(t, full)
		require.NoError(t, err)
		require.Equal(t, full, text(t, second, dump.Options{Full: true, Workers: 1}))
	})
}

func TestSmallAndLargeRecordsKeepTheirOrder(t *testing.T) {
	var payloads [][]byte
	var want []int
	for n := range 3000 {
		features := fixture.Features{"n": n}
		if n%100 == 7 {
			features["text"] = strings.Repeat("x", 20_000)
		}
		payloads, want = append(payloads, features.Example()), append(want, n)
	}
	lines := text(t, stream(payloads...), dump.Options{Workers: 4})
	assert.Equal(t, want, numbersIn(t, lines))
	assert.Contains(t, lines, `{"file":"in","record":2999,`)
}
