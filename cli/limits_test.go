//go:build linux

package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/record"
)

// capped runs commands in a folder, with two workers, 256 open files and so many bytes of memory.
type capped struct {
	t      *testing.T
	folder string
	memory int
}

// run takes a line for the shell. It returns all output, and the processor time, which other tests cannot disturb.
func (c capped) run(line string) (output string, exit int, spent time.Duration) {
	// With cgo, each thread's whole stack counts as memory, used or not.
	command := exec.Command("sh", "-c", fmt.Sprintf("ulimit -n 256 && ulimit -s 256 && ulimit -d %d && GOMAXPROCS=2 exec tfshard %s", c.memory>>10, line))
	command.Dir = c.folder
	text, _ := command.CombinedOutput()
	state := command.ProcessState
	return string(text), state.ExitCode(), state.UserTime() + state.SystemTime()
}

func (c capped) succeeds(line, want string) {
	c.t.Helper()
	start := time.Now()
	output, exit, _ := c.run(line)
	require.Zero(c.t, exit, "%s: %.2000s", line, output)
	assert.Contains(c.t, output, want, line)
	c.t.Logf("%s: %.2f s", line, time.Since(start).Seconds())
}

// header starts a record of any length.
func header(length uint64) []byte {
	field := binary.LittleEndian.AppendUint64(nil, length)
	return binary.LittleEndian.AppendUint32(field, bits.RotateLeft32(crc32.Checksum(field, crc32.MakeTable(crc32.Castagnoli)), -15)+0xa282ead8)
}

// bomb holds a header, and then 2 GiB of zeros.
func bomb(t *testing.T) []byte {
	member := func(content []byte) []byte {
		var file bytes.Buffer
		writer := gzip.NewWriter(&file)
		_, err := writer.Write(content)
		require.NoError(t, errors.Join(err, writer.Close()))
		return file.Bytes()
	}
	return append(member(header(2<<30)), bytes.Repeat(member(make([]byte, 8<<20)), 256)...)
}

func hugePNG() []byte {
	file := fixture.PNG(1, 1, 0)
	binary.BigEndian.PutUint64(file[16:], 100_000<<32|100_000)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

func hugeJPEG() []byte {
	file := fixture.JPEG(8, 8, 0)
	binary.BigEndian.PutUint32(file[bytes.Index(file, []byte{0xff, 0xc0})+5:], 65_000<<16|65_000)
	return file
}

func TestFalseClaimsAreRefusedQuicklyInOneGiB(t *testing.T) {
	testenv.Heavy(t)
	shardOf := func(image []byte) []byte {
		return fixture.Records(record.None, fixture.Features{"image": image, "label": 0}.Example())
	}
	sound := shardOf(fixture.PNG(1, 1, 0))
	files := fixture.Files{
		"exabyte.tfrecord": slices.Concat(header(1e18), sound[12:]), "bomb.tfrecord": bomb(t), "short.tfrecord": header(1 << 30),
		"png.tfrecord": shardOf(hugePNG()), "jpeg.tfrecord": shardOf(hugeJPEG()), "png/a/1.png": hugePNG(), "jpeg/a/1.jpg": hugeJPEG(),
		"series/a-00000-of-999999": sound,
		"outside.tfrecord":         sound,
		"own/tfshard.json":         []byte(`{"version": 1, "splits": [{"name": "train", "shards": [{"name": "../outside.tfrecord"}]}]}`),
		"tfds/dataset_info.json":   []byte(`{"splits": [{"name": "train", "shardLengths": ["1"], "filepathTemplate": "../outside.tfrecord"}]}`),
	}
	in, slowest := capped{t, files.Write(t), 1 << 30}, time.Duration(0)
	refuses := func(want string, paths []string, lines ...string) {
		for _, path := range paths {
			for _, line := range lines {
				line = fmt.Sprintf(line, path)
				output, exit, spent := in.run(line)
				assert.Equal(t, 1, exit, line)
				assert.Contains(t, output, want, line)
				slowest = max(slowest, spent)
			}
		}
	}
	readers := []string{"verify %s", "verify --deep %s", "read %s", "info %s", "cat %s", "reshard %s out"}
	refuses("record too large", []string{"exabyte.tfrecord", "bomb.tfrecord"}, readers...)
	refuses("cut short", []string{"short.tfrecord"}, readers...)
	refuses("has a gap", []string{"series"}, readers...)
	refuses("outside its folder", []string{"own", "tfds"}, append(readers, "repair %s out")...)
	refuses("pixels", []string{"png.tfrecord", "jpeg.tfrecord"}, "verify --deep %s", "read %s")
	refuses("pixels", []string{"png", "jpeg"}, "pack %s out", "pack %s out --transform resize=8", "read %s")
	assert.Less(t, slowest, time.Second)
	assert.Equal(t, files, fixture.Read(t, in.folder))
	t.Logf("the slowest took %v", slowest)
}

// writeShard writes records as they come, so that the test needs little memory.
func writeShard(t *testing.T, path string, count int, payload func(n int) []byte) {
	file, err := os.Create(path)
	require.NoError(t, err)
	writer := record.NewWriter(file, record.None)
	for n := 0; n < count && err == nil; n++ {
		err = writer.Write(payload(n))
	}
	require.NoError(t, errors.Join(err, writer.Close(), file.Close()))
}

func TestMoreShardsThanOpenFiles(t *testing.T) {
	for count, gate := range map[int]func(testing.TB){300: testenv.Heavy, 10_000: testenv.Huge} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			gate(t)
			files := fixture.Files{}
			for n := range count {
				files[fmt.Sprintf("images/a/%d.png", n)] = fixture.PNG(2, 2, n)
			}
			in, all := capped{t, files.Write(t), 1 << 30}, fmt.Sprintf(`"records":%d,`, count)
			for _, line := range []string{
				fmt.Sprint("pack images data --shards ", count), "verify data", "verify data --deep", "info data",
				"read data", "read data --shuffle global", "reshard data one --shards 1 --shuffle", "repair data saved",
			} {
				in.succeeds(line+" --json", all)
			}
		})
	}
}

func TestAShardOverFourGiB(t *testing.T) {
	testenv.Huge(t)
	const count = 4400
	in, filler := capped{t, t.TempDir(), 200e6}, make([]byte, 1<<20)
	writeShard(t, filepath.Join(in.folder, "big.tfrecord"), count, func(n int) []byte {
		return fixture.Features{"key": fmt.Sprint("sample ", n), "filler": filler}.Example()
	})
	in.succeeds("verify big.tfrecord", "4,400 records in 1 shard, 4.6 GB")
	in.succeeds("reshard big.tfrecord data --shards 1", "4,400 records")
	in.succeeds("verify data", "4,400 records")
	in.succeeds("verify data --deep", "4,400 records")
	in.succeeds("get data 4399", "sample 4399")
	require.NoError(t, os.RemoveAll(filepath.Join(in.folder, "data")))

	file, err := os.OpenFile(filepath.Join(in.folder, "big.tfrecord"), os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt([]byte{1}, 4_500_000_000)
	require.NoError(t, errors.Join(err, file.Close()))
	output, _, _ := in.run("verify big.tfrecord")
	assert.Regexp(t, `record 4291 at byte 4,499,\d+,\d+: payload checksum mismatch`, output)
	in.succeeds("repair big.tfrecord saved", "Kept 4,399 records")
}

func TestAHundredMillionRecords(t *testing.T) {
	testenv.Huge(t)
	in, payload := capped{t, t.TempDir(), 200e6}, fixture.Features{"n": 1}.Example()
	writeShard(t, filepath.Join(in.folder, "many.tfrecord"), 1e8, func(int) []byte { return payload })
	for _, line := range []string{
		"verify many.tfrecord", "reshard many.tfrecord data --shards 100", "verify data", "verify data --deep", "read data --features n:int64 --batch 4096",
	} {
		in.succeeds(line+" --json", `"records":100000000,`)
	}
	in.succeeds("get data 99999999", `"n"`)
}
