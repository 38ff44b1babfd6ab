package audit_test

import (
	"encoding/json"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/source"
)

func TestPhotosAgainstImagehashAndNumPy(t *testing.T) {
	var want struct {
		Found           map[string]int
		Mean, Deviation []float64
	}
	folder := t.TempDir()
	require.NoError(t, json.Unmarshal(testenv.Python(t, "data-judges", "testdata/edit_photos.py", testenv.Corpus(t, "photos"), folder), &want))
	for kind, theirs := range want.Found {
		report, err := audit.Source(t.Context(), source.At(path.Join(folder, kind), source.Options{}), audit.Options{})
		require.NoError(t, err)
		photos := int(report.Samples / 2)
		t.Logf("%s: %d of %d, and pHash %d", kind, len(report.NearCopies), photos, theirs)
		assert.GreaterOrEqual(t, len(report.NearCopies), max(photos*95/100, theirs-photos/100), kind)
		assert.Empty(t, findings(report)["conflicts"], "different photos in %s", kind)
		if kind == "combined" {
			t.Log(report.Mean, want.Mean, report.Deviation, want.Deviation)
			assert.InDeltaSlice(t, want.Mean, report.Mean, 0.002)
			assert.InDeltaSlice(t, want.Deviation, report.Deviation, 0.002)
		}
	}
}
