// Package clustertest has a cluster that runs in the test's own process.
package clustertest

import (
	"context"
	"errors"
	"sync"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/store"
)

// Twice does each task two times at once, and takes the first result and the second in turn.
type Twice struct {
	Work  cluster.Work
	Store store.Store
}

// Run implements cluster.Cluster.
func (c Twice) Run(ctx context.Context, job cluster.Job) error {
	for i := range job.Tasks {
		task, err := job.Task(i)
		if err != nil {
			return err
		}
		var results [2][]byte
		var errs [2]error
		var copies sync.WaitGroup
		for n := range results {
			copies.Go(func() { results[n], errs[n] = c.Work(ctx, cluster.Worker{Store: c.Store}, job.Shared, task) })
		}
		if copies.Wait(); errors.Join(errs[:]...) != nil {
			return errors.Join(errs[:]...)
		}
		if err := job.Result(i, results[i%2]); err != nil {
			return err
		}
	}
	return nil
}
