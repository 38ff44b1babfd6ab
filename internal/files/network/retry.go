// Package network has what all requests share: time-outs, retries, redirects, and the meaning of a status.
package network

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Options bound the waiting.
type Options struct {
	// Attempts bounds the tries in a row that make no progress.
	Attempts int
	// Pause is the longest wait before the first retry. It doubles, up to 64 times as much.
	Pause time.Duration
	// Patience is how long a connection may be silent.
	Patience time.Duration
}

// WithDefaults fills in what is zero.
func (o Options) WithDefaults() Options {
	return Options{cmp.Or(o.Attempts, 8), cmp.Or(o.Pause, 200*time.Millisecond), cmp.Or(o.Patience, 30*time.Second)}
}

// pauses are random, between half and all of their longest, so that ranks do not retry together.
func (o Options) pauses() *backoff.ExponentialBackOff {
	mean := o.Pause * 3 / 4
	return &backoff.ExponentialBackOff{InitialInterval: mean, RandomizationFactor: 1.0 / 3, Multiplier: 2, MaxInterval: 64 * mean}
}

// PauseAfter returns the wait after so many failures, for an SDK that retries by itself.
func (o Options) PauseAfter(failures int) (pause time.Duration) {
	pauses := o.pauses()
	for range failures {
		pause = pauses.NextBackOff()
	}
	return pause
}

// Retry calls try until it succeeds, fails in a way that mayPass rejects, or has used up the
// attempts. A try that made progress starts the count again.
func (o Options) Retry(ctx context.Context, mayPass func(error) bool, try func() (progress bool, err error)) error {
	pauses, failures := o.pauses(), 0
	_, err := backoff.Retry(ctx, func() (any, error) {
		progress, err := try()
		if progress {
			failures = 0
			pauses.Reset()
		}
		if err == nil || !mayPass(err) {
			return nil, backoff.Permanent(err)
		} else if failures++; failures >= o.Attempts {
			return nil, backoff.Permanent(fmt.Errorf("%w (tried %d times)", err, failures))
		}
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}
