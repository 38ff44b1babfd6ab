package decode_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/sample"
)

// FuzzState resumes from any file. A loader that accepts the state must be at its place.
func FuzzState(f *testing.F) {
	open := func(ctx context.Context, state *decode.State) (*decode.Loader, error) {
		load := func(context.Context, int, *sample.Sample) error { return nil }
		return decode.NewSampleLoader(ctx, sample.Spec{{Name: "image", Kind: "image"}}, 10, load, decode.Options{BatchSize: 2, Workers: 1, Resume: state})
	}
	loader, err := open(f.Context(), nil)
	require.NoError(f, err)
	state := loader.State()
	state.Epoch, state.Position = 1, 4
	seed, err := json.Marshal(state)
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text []byte) {
		state, err := decode.LoadState(t.Context(), storetest.NewMemory(t, ".", fixture.Files{"state": text}), "state")
		if err != nil {
			require.ErrorContains(t, err, "not a saved state")
		} else if loader, err := open(t.Context(), state); err == nil {
			require.Equal(t, [2]int64{int64(state.Epoch), state.Position}, [2]int64{int64(loader.State().Epoch), loader.State().Position})
		}
	})
}

// FuzzOptions reads any text as the value of --take and of --features.
func FuzzOptions(f *testing.F) {
	f.Add("12.5%")
	f.Add("id:bytes,a:b:float:16,ids:int64:*,tags:multi-hot")
	f.Fuzz(func(t *testing.T, text string) {
		var take, again decode.Take
		if take.Set(text) == nil {
			require.NoError(t, again.Set(take.String()))
			require.Equal(t, take.String(), again.String())
		}
		features, _ := decode.ParseFeatures(text)
		for _, feature := range features {
			require.True(t, feature.Name != "" && (feature.Count > 0 || feature.Count == decode.AnyCount || feature.MultiHot), "%+v", feature)
		}
	})
}
