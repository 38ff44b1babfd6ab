package tfshard

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// release is the commit whose manual, sets and states every later one must honour.
const release = "b93f8c5"

// bash runs a script in a folder, with the programs in bin ahead of the PATH, and returns its standard output.
func bash(t *testing.T, folder, bin, script string) string {
	t.Helper()
	var log strings.Builder
	shell := exec.CommandContext(t.Context(), "bash", "-euxo", "pipefail", "-c", script)
	shell.Dir, shell.Env, shell.Stderr = folder, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH")), &log
	output, err := shell.Output()
	require.NoError(t, err, "%s%s", output, log.String())
	return string(output)
}

func TestPromisesToTheRelease(t *testing.T) {
	if os.Getenv("TFSHARD_RELEASE") == "" {
		t.Skip("set TFSHARD_RELEASE=1 in a clone with the project's history: it builds the release")
	}
	today, err := os.Getwd()
	require.NoError(t, err)
	old, bin := t.TempDir(), t.TempDir()
	bash(t, today, bin, fmt.Sprintf(`git archive %s | tar -x -C %q
		go build -o %[3]q/tfshard ./cli/tfshard
		go build -C %[2]q -o %[3]q/released ./cli/tfshard`, release, old, bin))

	t.Run("its commands run", func(t *testing.T) { runCommandsInDocs(t, old, bin) })

	t.Run("its programs print what they did", func(t *testing.T) {
		programs := t.TempDir()
		bash(t, programs, bin, fmt.Sprintf(`cp -r %[1]q/examples . && cp %[2]q/go.{mod,sum} .
			for package in decode store/localcopy transform; do mkdir -p $package && cp %[1]q/$package/example_test.go $package; done
			go mod edit -module programs -require %[3]s@v0.0.0 -replace %[3]s=%[2]q
			go test ./...`, old, today, strings.TrimSuffix(module, "/")))
	})

	for name, flags := range map[string]string{"text": "--label-regex '^[^_]+'", "classes": `--label-regex '^\d' --label-kind class --compression gzip`} {
		t.Run("sets and states of "+name+" pass both ways", func(t *testing.T) {
			folder := t.TempDir()
			read := " --transform gray,random-resized-crop=24,flip,unit --batch 5 --epochs 2 --seed 3"
			bash(t, folder, bin, fmt.Sprintf(`released pack %[1]q old %[2]s && tfshard verify old --deep
				tfshard pack %[1]q new %[2]s && released verify new --deep
				released read old --steps 3 --save-state state.json %[3]s`, filepath.Join(old, "examples/samples/digits"), flags, read))
			resume := " read old --state state.json --list" + read
			want := bash(t, folder, bin, "released"+resume)
			require.Equal(t, 7, strings.Count(want, `"keys"`))
			require.Equal(t, want, bash(t, folder, bin, "tfshard"+resume))
		})
	}
}
