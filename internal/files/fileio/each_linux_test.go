package fileio_test

import (
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
)

func TestRequestsInFlightFitTheLimitOfOpenFiles(t *testing.T) {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: usual.Max}))
	defer func() { assert.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }()

	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		answer := make(chan struct{})
		go func() {
			assert.NoError(t, fileio.Each(t.Context(), "s3://bucket/set", 100, func(int) error {
				started.Add(1)
				<-answer
				return nil
			}))
		}()
		synctest.Wait()
		assert.EqualValues(t, 8, started.Load())
		close(answer)
		synctest.Wait()
		assert.EqualValues(t, 100, started.Load())
	})
}
