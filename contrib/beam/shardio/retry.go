package shardio

import (
	"context"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

const attempts = 3

// retry is needed because Prism, unlike Dataflow, fails the job with its first failed bundle.
func retry(ctx context.Context, do func() error) error {
	for attempt := 1; ; attempt++ {
		err := do()
		if err == nil || attempt == attempts || ctx.Err() != nil {
			return err
		}
		log.Warnf(ctx, "trying again after: %v", err)
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(attempt) * 200 * time.Millisecond):
		}
	}
}
