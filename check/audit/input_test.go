package audit_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/source"
)

func TestAFirstRecordThatIsNoExampleIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.tfrecord")
	require.NoError(t, os.WriteFile(path, fixture.Records(record.None, []byte("\x0a\x7f")), 0o600))
	_, err := audit.Shards(t.Context(), []string{path}, audit.Options{})
	require.ErrorContains(t, err, "a.tfrecord: record 0 at byte 0: not a valid Example")
}

func TestAScanWithNoWindowGetsAdviceThatFitsAnAudit(t *testing.T) {
	files := fixture.Files{"ill/1.dcm": fixture.Slice{Frames: "a"}.DICOM()}
	_, err := audit.Source(t.Context(), source.Folder(files.Write(t), source.Options{}), audit.Options{})
	faults := problem.Of(err)
	require.Len(t, faults, 2)
	require.ErrorContains(t, faults[0], "1.dcm: the file does not say which values are black and white: pack a copy")
	require.ErrorContains(t, faults[1], "there are no readable samples to audit")
}
