package cli_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/cli"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// run runs a command that must succeed, and returns its standard output.
func run(t *testing.T, args ...string) string {
	var stdout, stderr bytes.Buffer
	require.Zero(t, cli.Program{}.Run(t.Context(), args, nil, &stdout, &stderr), stderr.String())
	return stdout.String()
}

func TestNumPyReadsTheBatches(t *testing.T) {
	images, out := fixture.Files{"ba.png": fixture.PNG(1, 1, 255), "c.png": fixture.PNG(1, 1, 0)}.Write(t), t.TempDir()
	run(t, "read", images, "--label-regex", `\w+`, "--shuffle", "none", "--transform", "unit,chw", "--features", "label:bytes", "--npz", out)
	got := testenv.Python(t, "torch", "testdata/show_npz.py", filepath.Join(out, "batch-000000.npz"))
	assert.Regexp(t, `^dense_shape int64 \(2,\) \[2, 2\]
images float32 \(2, 3, 1, 1\) \[1.0, 0.0, 0.\d+, 0.0\]
indices int64 \(3, 2\) \[0, 0, 0, 1\]
keys \|S6 \(2,\) \[b'ba.png', b'c.png'\]
label \|S2 \(2,\) \[b'ba', b'c'\]
seq_lens int32 \(2,\) \[1, 1\]
texts \|S2 \(2,\) \[b'ba', b'c'\]
values int32 \(3,\) \[1, 0, 2\]
$`, string(got))
}

func TestSIGTERMSavesTheStateAfterTheLastLine(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	files := fixture.Files{}
	for n := range 10 {
		files[fmt.Sprintf("a/%d.png", n)] = fixture.PNG(2, 2, n)
	}
	state := filepath.Join(t.TempDir(), "state.json")
	read := []string{"read", files.Write(t), "--batch", "3", "--epochs", "1000000", "--list"}

	command := exec.Command("tfshard", append(read, "--save-state", state)...)
	pipe, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	lines := bufio.NewReader(pipe)
	_, err = lines.Peek(1)
	require.NoError(t, err)
	require.NoError(t, command.Process.Signal(syscall.SIGTERM))
	before, err := io.ReadAll(lines)
	require.NoError(t, err)
	require.EqualError(t, command.Wait(), "exit status 130")

	steps := fmt.Sprint(strings.Count(string(before), "\n") + 5)
	assert.Equal(t, run(t, append(read, "--steps", steps)...), string(before)+run(t, append(read, "--steps", "5", "--state", state)...))
}
