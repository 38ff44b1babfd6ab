//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func TestAStoppedPackCostsNothing(t *testing.T) {
	testenv.Heavy(t)
	files := fixture.Files{}
	for n := range 100 {
		files[fmt.Sprintf("a/%d.png", n)] = fixture.PNG(4, 4, n)
	}
	images, out, undisturbed := files.Write(t), t.TempDir(), t.TempDir()
	pack := func(folder string) []string {
		return []string{"pack", images, folder, "--overwrite", "--shards", "50", "--transform", "resize=400", "--workers", "1"}
	}
	run(t, pack(undisturbed)...)
	run(t, "pack", images, out)
	old, first := fixture.Read(t, out), "train-00000-of-00050.tfrecord"

	// freeze starts a pack, and holds it still once its first shard is finished.
	freeze := func() *exec.Cmd {
		command := exec.CommandContext(t.Context(), "tfshard", pack(out)...)
		require.NoError(t, command.Start())
		require.Eventually(t, func() bool {
			_, err := os.Stat(filepath.Join(out, ".tfshard-stage", strings.Replace(first, "00000", "00001", 1)))
			return err == nil
		}, time.Minute, time.Millisecond)
		require.NoError(t, command.Process.Signal(syscall.SIGSTOP))
		return command
	}

	interrupted := freeze()
	refusal, err := exec.Command("tfshard", pack(out)...).CombinedOutput()
	assert.EqualError(t, err, "exit status 1")
	assert.Contains(t, string(refusal), "another writer is at work here")
	require.NoError(t, interrupted.Process.Signal(syscall.SIGINT))
	require.NoError(t, interrupted.Process.Signal(syscall.SIGCONT))
	require.EqualError(t, interrupted.Wait(), "exit status 130")
	require.Equal(t, old, fixture.Read(t, out))

	killed := freeze()
	require.NoError(t, killed.Process.Kill())
	require.EqualError(t, killed.Wait(), "signal: killed")
	assert.Contains(t, run(t, "verify", out), "100 records in 1 shard")

	require.NoError(t, os.Chtimes(filepath.Join(out, ".tfshard-stage", first), time.Time{}, time.Unix(1e9, 0)))
	assert.Contains(t, run(t, pack(out)...), "shards reused from a stopped run")
	assert.Equal(t, fixture.Read(t, undisturbed), fixture.Read(t, out))
	published, err := os.Stat(filepath.Join(out, first))
	require.NoError(t, err)
	assert.EqualValues(t, 1e9, published.ModTime().Unix(), "the finished shard was written again")
}
