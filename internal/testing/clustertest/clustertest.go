// Package clustertest has a cluster that runs in the test's own process.
package clustertest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/store"
)

// Twice does each task two times at once, and takes the first result and the second in turn.
type Twice struct {
	Work cluster.Work
	// Reduce, if set, makes it a cluster that groups values.
	Reduce cluster.Reduce
	Store  store.Store
}

// Run implements cluster.Cluster.
func (c Twice) Run(ctx context.Context, job cluster.Job) error {
	groups := make([][][]byte, job.Groups)
	for i := range job.Tasks {
		task, err := job.Task(i)
		if err != nil {
			return err
		}
		var results [2][]byte
		var errs [2]error
		var copies sync.WaitGroup
		for n := range results {
			worker := cluster.Worker{Store: c.Store}
			if c.Reduce != nil && n == i%2 {
				worker.Emit = func(group int, value []byte) { groups[group] = slices.Insert(groups[group], 0, value) }
			}
			copies.Go(func() { results[n], errs[n] = c.Work(ctx, worker, job.Shared, task) })
		}
		if copies.Wait(); errors.Join(errs[:]...) != nil {
			return errors.Join(errs[:]...)
		}
		if err := job.Result(i, results[i%2]); err != nil {
			return err
		}
	}
	for group := 0; group < job.Groups && c.Reduce != nil; group++ {
		result, err := c.Reduce(ctx, job.Shared, slices.Values(groups[group]))
		if err == nil {
			err = job.Reduced(group, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
