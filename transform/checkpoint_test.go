package transform_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/transform"
)

func lastKey(t *testing.T, spec string, options transform.Options) string {
	keys := compile(t, spec, options).Checkpoints()
	require.NotEmpty(t, keys)
	return keys[len(keys)-1]
}

func TestKeys(t *testing.T) {
	var usual transform.Options
	key := lastKey(t, "resize=32", usual)
	for _, same := range []string{"rgb,resize=32x32,random-crop=8,invert", "resize=32,transpose,unit,chw", "background=white,resize=32"} {
		assert.Equal(t, key, lastKey(t, same, usual), same)
	}
	for _, other := range []string{"gray,resize=32", "background=black,resize=32", "resize=32:bicubic", "resize=32,invert"} {
		assert.NotEqual(t, key, lastKey(t, other, usual), other)
	}
	assert.NotEqual(t, key, lastKey(t, "resize=32", transform.Options{FullScale: true}))
	assert.Contains(t, compile(t, "resize=32,invert", usual).Checkpoints(), key)
	assert.NotContains(t, compile(t, "resize=32", usual).Checkpoints(), lastKey(t, "flip", usual), "whole images are not decoded at a reduced scale")
	assert.Empty(t, compile(t, "flip,window=0:9", usual).Checkpoints())
}

func TestReducedScale(t *testing.T) {
	job := jobOf(asJPEG(t, noise(1, 611, 403, "rgb")))
	for spec, reduced := range map[string]bool{
		"resize=30,random-crop=11,flip": true, "center-crop=300x299,resize-short=40,center-crop=33": true,
		"resize=30:opencv": false, "resize=120": false, "invert,resize=30": false,
	} {
		plan := compile(t, spec, transform.Options{})
		want := run(plan, job).Out.Uint8
		assert.Equal(t, reduced, !bytes.Equal(want, run(compile(t, spec, transform.Options{FullScale: true}), job).Out.Uint8), spec)
		cold := run(plan, transform.Job{Encoded: job.Encoded, Keep: true})
		assert.Equal(t, want, cold.Out.Uint8, spec)
		assert.Equal(t, want, run(plan, transform.Job{From: len(plan.Checkpoints()), Stored: cold.Kept}).Out.Uint8, spec)
	}
}

func TestStoredIsOnlyRead(t *testing.T) {
	plan, err := transform.Compile(transform.Pipeline{transform.RandomCrop(5, 5), stripe{}}, transform.Options{})
	require.NoError(t, err)
	state := run(plan, transform.Job{Encoded: [][]byte{asPNG(t, noise(1, 9, 9, "rgb"))}, Keep: true}).Kept
	stored := slices.Clone(state)
	require.NoError(t, run(plan, transform.Job{From: 1, Stored: stored}).Err)
	assert.Equal(t, state, stored)
	for length := range state {
		require.Error(t, run(plan, transform.Job{From: 1, Stored: state[:length]}).Err)
	}
}
