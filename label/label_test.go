package label_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/label"
)

func charsetOf(t require.TestingT, chars string, options label.Options) *label.Charset {
	charset, err := label.ParseCharset("chars:"+chars, options)
	require.NoError(t, err)
	return charset
}

func encode(t require.TestingT, encoder label.Encoder, text string) []int32 {
	ids, err := encoder.Append([]int32{}, []byte(text))
	require.NoError(t, err)
	return ids
}

func save(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file.txt")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// assertNoAllocation takes the best of several tries, because under the race
// detector a sync.Pool drops some of what it is given.
func assertNoAllocation(t *testing.T, encoder label.Encoder, text string) {
	t.Helper()
	ids, content := encode(t, encoder, text), []byte(text)
	for range 100 {
		if testing.AllocsPerRun(1, func() { _, _ = encoder.Append(ids[:0], content) }) == 0 {
			return
		}
	}
	assert.Fail(t, "encoding allocates", "%q", text)
}
