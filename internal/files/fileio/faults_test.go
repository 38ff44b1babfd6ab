package fileio_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/testing/storetest"
)

// Publish writes saved states, the audit's page and lists, and NumPy files.
func TestPublishSurvivesEachFault(t *testing.T) {
	outcomes := map[string]bool{}
	for trial := range storetest.NewMemory(t, "out", map[string][]byte{"list": []byte("old")}).EachOutcome(func(files *storetest.Spy) error {
		return fileio.Publish(t.Context(), files, "out/list", fileio.Bytes([]byte("new")))
	}) {
		content := string(trial.Disk.Files("out")["list"])
		require.True(t, content == "new" || trial.Err != nil, trial)
		require.Len(t, trial.Disk.Visible("out"), 1, trial)
		outcomes[content] = true
	}
	require.Equal(t, map[string]bool{"old": true, "new": true}, outcomes)
}
