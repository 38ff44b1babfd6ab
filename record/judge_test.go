package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func digest(payloads [][]byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.Join(payloads, nil)))
}

func TestCorpusReadsAsInTensorFlow(t *testing.T) {
	var expected struct {
		Files map[string]struct {
			Compression Compression
			Records     int
			Digest      string `json:"payloads_sha256"`
		}
	}
	text, err := os.ReadFile(testenv.Corpus(t, "tfrecord", "expected.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &expected))
	require.NotEmpty(t, expected.Files)
	for name, want := range expected.Files {
		file, err := os.ReadFile(testenv.Corpus(t, "tfrecord", name))
		require.NoError(t, err)
		reader := open(file)
		payloads, err := readAll(reader)
		require.NoError(t, err, name)
		assert.Equal(t, want.Compression, reader.Compression(), name)
		assert.Equal(t, want.Records, len(payloads), name)
		assert.Equal(t, want.Digest, digest(payloads), name)
	}
}

func TestTensorFlowReadsEachCompression(t *testing.T) {
	payloads := noise(append(slices.Repeat([]int{900}, 200), 0, 700000, 1, blockSize)...)
	var paths []string
	for _, compression := range compressions {
		file, _ := write(t, compression, payloads...)
		paths = append(paths, filepath.Join(t.TempDir(), compression.String()))
		require.NoError(t, os.WriteFile(paths[len(paths)-1], file, 0o644))
	}
	got := strings.Fields(string(testenv.Python(t, "tf", "testdata/tf_digest.py", paths...)))
	assert.Equal(t, slices.Repeat([]string{digest(payloads)}, len(paths)), got)
}
