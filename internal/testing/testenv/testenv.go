// Package testenv gives tests the public corpus and the Python programs that
// judge our output. A test that asks for one is skipped where it is not set up.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Corpus returns a path below the folder that TFSHARD_CORPUS names.
func Corpus(t testing.TB, elem ...string) string {
	t.Helper()
	return filepath.Join(append([]string{folder(t, "TFSHARD_CORPUS")}, elem...)...)
}

// Python runs a script in one of the environments ("tf", "tfds", "torch" or "dali")
// below the folder that TFSHARD_PEERS names, and returns its standard output.
func Python(t testing.TB, environment, script string, args ...string) []byte {
	t.Helper()
	python := filepath.Join(folder(t, "TFSHARD_PEERS"), environment, "bin", "python")
	command := exec.CommandContext(t.Context(), python, append([]string{"-B", script}, args...)...)
	var messages bytes.Buffer
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &messages)
	}
	return output
}

func folder(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Skipf("%s is not set", variable)
	}
	return path
}
