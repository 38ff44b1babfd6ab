package shardio

import (
	"context"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/tfshard/tfshard/internal/files/network"
)

const attempts = 3

// retry is needed because Prism, unlike Dataflow, fails the job with its first failed bundle.
func retry(ctx context.Context, do func() error) error {
	always := func(err error) bool {
		log.Warnf(ctx, "an attempt failed: %v", err)
		return true
	}
	return network.Options{Attempts: attempts, Pause: 200 * time.Millisecond}.Retry(ctx, always, func() (bool, error) { return false, do() })
}
