package decode_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/storetest"
)

func TestSavingAStateSurvivesEachFault(t *testing.T) {
	disk, state := new(storetest.Memory), decode.State{Epoch: 1, Settings: map[string]string{}}
	require.NoError(t, state.Save(t.Context(), disk, "state"))
	state.Epoch = 2
	for trial := range disk.EachOutcome(func(files *storetest.Spy) error { return state.Save(t.Context(), files, "state") }) {
		saved, err := decode.LoadState(t.Context(), trial.Disk, "state")
		require.NoError(t, err, trial)
		require.True(t, saved.Epoch == 2 || saved.Epoch == 1 && trial.Err != nil, trial)
	}
}
