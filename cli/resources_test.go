//go:build linux

package cli_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/record"
)

// The memory is an eighth of 4 GiB, and so are the inputs.
func TestLargeInputsWaitForMemory(t *testing.T) {
	testenv.Heavy(t)
	var tiny bytes.Buffer
	require.NoError(t, gif.Encode(&tiny, image.NewGray(image.Rect(0, 0, 1, 1)), nil))
	binary.LittleEndian.PutUint32(tiny.Bytes()[6:], 4000<<16|4000)
	files := fixture.Files{}
	for n := range 16 {
		files[fmt.Sprintf("gifs/a/%d.gif", n)] = append(bytes.Clone(tiny.Bytes()), byte(n))
	}
	padded := fixture.Features{"image": fixture.JPEG(8, 8, 0), "label": 0, "padding": make([]byte, 1<<20)}.Example()
	files["large.tfrecord"] = fixture.Records(record.Snappy, slices.Repeat([][]byte{padded}, 400)...)
	in := capped{t, files.Write(t), 512 << 20}
	for _, flags := range []string{"", "--shuffle none --batch 400", "--pad 0 --bucket 16"} {
		in.succeeds("read large.tfrecord --transform resize=4 "+flags, "Read 400 samples")
	}
	for _, line := range []string{"read gifs --transform resize=4", "pack gifs set", "verify --deep set", "preview set sheet.png --transform flip", "audit set"} {
		in.succeeds(line+" --workers 16", "")
	}
	output, exit, _ := in.run("read gifs")
	assert.Equal(t, 2, exit)
	assert.Contains(t, output, "lower --batch")
}

func TestLargeMasksAndExtractedFilesWaitForMemory(t *testing.T) {
	testenv.Heavy(t)
	var blank bytes.Buffer
	require.NoError(t, png.Encode(&blank, image.NewGray(image.Rect(0, 0, 6000, 6000))))
	files := fixture.Files{}
	for n := range 16 {
		files[fmt.Sprintf("scenes/images/%d.png", n)] = append(bytes.Clone(blank.Bytes()), byte(n))
		files[fmt.Sprintf("scenes/masks/%d.png", n)] = blank.Bytes()
	}
	large := fixture.Features{"image": append(fixture.JPEG(8, 8, 0), make([]byte, 20<<20)...), "label": 0}.Example()
	files["large.tfrecord"] = fixture.Records(record.Snappy, slices.Repeat([][]byte{large}, 32)...)
	in := capped{t, files.Write(t), 512 << 20}
	for _, line := range []string{"pack scenes set --shards 16", "verify --deep set", "read set --transform resize=4"} {
		in.succeeds(line+" --workers 16", "")
	}
	in.succeeds("extract large.tfrecord files", "")
}

func smallPictures(t *testing.T, count int) string {
	files := fixture.Files{}
	for n := range count {
		files[fmt.Sprintf("a/%d.png", n)] = fixture.PNG(4, 4, n)
	}
	return files.Write(t)
}

func TestFewOpenFilesSuffice(t *testing.T) {
	testenv.Heavy(t)
	command := exec.Command("sh", "-ec", `ulimit -n 64
		tfshard pack "$0" set --shards 200 --workers 64
		tfshard read set --shuffle global --cache cache --cache-size 20KB --epochs 2 --workers 64
		tfshard reshard set shuffled --shuffle --memory 10KB
		tfshard reshard shuffled copied --workers 64
		tfshard verify copied`, smallPictures(t, 400))
	command.Dir = t.TempDir()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "400 records in 200 shards")
	assert.NotContains(t, string(output), "too many open files")
}

func TestAReaderWhoseOutputIsBlockedCanBeStopped(t *testing.T) {
	testenv.Heavy(t)
	images, cache, state := smallPictures(t, 2000), t.TempDir(), filepath.Join(t.TempDir(), "state.json")
	// stop signals a reader once it has filled its pipe.
	stop := func(signal os.Signal) error {
		command := exec.CommandContext(t.Context(), "tfshard", "read", images, "--list", "--batch", "1", "--cache", cache, "--save-state", state)
		pipe, err := command.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, command.Start())
		_, err = pipe.Read(make([]byte, 1))
		require.NoError(t, err)
		time.Sleep(300 * time.Millisecond)
		require.NoError(t, command.Process.Signal(signal))
		return command.Wait()
	}
	partial := func() []string {
		names, _ := filepath.Glob(filepath.Join(cache, "*.partial*"))
		return names
	}
	require.EqualError(t, stop(syscall.SIGKILL), "signal: killed")
	require.NotEmpty(t, partial())
	require.EqualError(t, stop(syscall.SIGTERM), "exit status 130")
	assert.Empty(t, partial())
	saved, err := decode.LoadState(t.Context(), nil, state)
	require.NoError(t, err)
	assert.Positive(t, saved.Position)
}
