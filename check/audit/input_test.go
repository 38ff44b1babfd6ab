package audit_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
)

func TestAFirstRecordThatIsNoExampleIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.tfrecord")
	require.NoError(t, os.WriteFile(path, fixture.Records(record.None, []byte("\x0a\x7f")), 0o600))
	_, err := audit.Shards(t.Context(), []string{path}, audit.Options{})
	require.ErrorContains(t, err, "a.tfrecord: record 0 at byte 0: not a valid Example")
}
