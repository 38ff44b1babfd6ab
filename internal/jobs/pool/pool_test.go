package pool

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// synctest fails each of these tests if a goroutine outlives it.

func counting(n int, end error) Ordered[int] {
	return Ordered[int]{
		Workers: 4,
		Produce: func(_ context.Context, submit func(int) error) error {
			for i := range n {
				if err := submit(i); err != nil {
					return err
				}
			}
			return end
		},
		Work: func(_ context.Context, _, task int) { time.Sleep(time.Duration(task*7%5) * time.Second) },
	}
}

func TestProducerErrorComesAfterItsTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken, next := errors.New("broken"), 0
		stages := counting(100, broken)
		stages.Consume = func(task int) error {
			assert.Equal(t, next, task)
			next++
			return nil
		}
		assert.ErrorIs(t, stages.Run(t.Context()), broken)
		assert.Equal(t, 100, next)
	})
}

func TestSlowConsumerBoundsTheWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var worked atomic.Int64
		enough := errors.New("enough")
		stages := counting(100, nil)
		stages.Work = func(context.Context, int, int) { worked.Add(1) }
		stages.Consume = func(int) error {
			synctest.Wait()
			return enough
		}
		assert.ErrorIs(t, stages.Run(t.Context()), enough)
		assert.EqualValues(t, 8, worked.Load())
	})
}

func TestCancelIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		stages := counting(100, nil)
		stages.Consume = func(int) error { cancel(); return nil }
		assert.ErrorIs(t, stages.Run(ctx), context.Canceled)
	})
}

func TestEachReturnsTheLowestFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := Each(t.Context(), 8, 8, func(_ context.Context, _, i int) error {
			time.Sleep(time.Duration(8-i) * time.Second)
			if i < 3 {
				return nil
			}
			return fmt.Errorf("task %d", i)
		})
		assert.EqualError(t, err, "task 3")
	})
}
