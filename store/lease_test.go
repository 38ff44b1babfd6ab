package store

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneOfManyWritersGetsALease(t *testing.T) {
	for _, left := range []string{"", "by a killed holder"} {
		synctest.Test(t, func(t *testing.T) {
			path, unlocks, start := filepath.Join(t.TempDir(), "lock"), make(chan func(), 8), time.Now()
			require.NoError(t, os.WriteFile(path, []byte(left), 0o666))
			var writers sync.WaitGroup
			for range cap(unlocks) {
				writers.Go(func() {
					if unlock, err := lease(t.Context(), path); err == nil {
						unlocks <- unlock
					} else {
						assert.ErrorIs(t, err, ErrLocked)
					}
				})
			}
			writers.Wait()
			require.Len(t, unlocks, 1)
			assert.Equal(t, left != "", time.Since(start) >= leaseTime)

			time.Sleep(2 * leaseTime)
			_, err := lease(t.Context(), path)
			require.ErrorIs(t, err, ErrLocked)
			(<-unlocks)()
			assert.NoFileExists(t, path)
		})
	}
}
