package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, folder string) *session {
	s, err := openSession(folder)
	require.NoError(t, err)
	return s
}

func (s *session) weights() map[string]any {
	weights := map[string]any{}
	for variable := range s.trainer.Context().IterVariables() {
		if variable.Trainable {
			weights[variable.ScopeAndName()] = variable.MustValue().Value()
		}
	}
	return weights
}

func TestAShortRunLearnsAndResumesExactly(t *testing.T) {
	const steps = 150
	ctx, data, saved := t.Context(), t.TempDir(), t.TempDir()
	require.NoError(t, pack(ctx, t.TempDir(), data, 1000))

	unbroken := open(t, t.TempDir())
	require.NoError(t, unbroken.train(ctx, data, steps))
	accuracy, err := unbroken.test(ctx, data)
	require.NoError(t, err)
	assert.Greater(t, accuracy, float32(0.75), "a guess gets 10%")

	// An epoch has 16 steps. Stop inside one, at the end of one, and by an interrupt during a step.
	require.NoError(t, open(t, saved).train(ctx, data, 21))
	require.NoError(t, open(t, saved).train(ctx, data, 32))
	interruptible, interrupt := context.WithCancel(ctx)
	interrupted := open(t, saved)
	interrupted.trainer.OnExecCreation(func(*mlcontext.Exec, train.GraphType) { interrupt() })
	require.ErrorIs(t, interrupted.train(interruptible, data, steps), context.Canceled)
	killedWhileSaving := filepath.Join(saved, "checkpoint-n0000099-20000101-000000-step-00000099.json")
	require.NoError(t, os.WriteFile(killedWhileSaving, nil, 0o644))

	resumed := open(t, saved)
	require.EqualValues(t, 33, resumed.trainer.GlobalStep())
	require.NoError(t, resumed.train(ctx, data, steps))
	require.Len(t, resumed.weights(), 4)
	assert.True(t, assert.ObjectsAreEqual(unbroken.weights(), resumed.weights()), "the weights differ from an unbroken run's")
}
