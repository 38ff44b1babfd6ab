package extract_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/inspect/extract"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
)

// A failure leaves nothing. A kill or a crash leaves no container that is cut short, and no recipe without all its files.
func TestExtractSurvivesEachFault(t *testing.T) {
	for _, format := range []string{"", "webdataset", "parquet"} {
		run := func(files *storetest.Spy) error {
			in := stream(fixture.Features{"image": fixture.PNG(2, 2, 0), "key": "a/b.png", "label": 0}, fixture.Features{"image": fixture.PNG(2, 2, 1), "key": "c.png", "label": 1})
			_, err := extract.Run(t.Context(), in, "out", extract.Options{Format: format, Store: files, Workers: 1})
			require.Zero(t, files.OpenFiles.Load())
			return err
		}
		done := new(storetest.Memory)
		require.NoError(t, run(&storetest.Spy{Store: done}))
		want := done.Files("out")
		require.Equal(t, want, done.Wipe().Visible("out"))
		for trial := range new(storetest.Memory).EachOutcome(run) {
			switch got := trial.Disk.Visible("out"); {
			case trial.Err != nil && trial.Fault != storetest.Kill && !strings.HasSuffix(trial.Operation, "a crash"):
				require.Empty(t, trial.Disk.Files("out"), trial)
			case trial.Err == nil || len(got["pack.yml"]) > 0:
				require.Equal(t, want, got, trial)
			case format != "":
				require.Subset(t, want, got, trial)
			}
		}
	}
}
