package encode

import (
	"context"
	"encoding/gob"
	"io"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/jobs/errand"
	"github.com/tfshard/tfshard/internal/jobs/wire"
)

// On a cluster, Pack runs the same plan, and hands these steps to the workers as jobs:
//
//	list the folders   errands of package source
//	look for repeats   surveying, for Options.Shares and for additions to a set
//	shuffle and cut    an errand for each split, if the listing is long enough to lie on disk
//	stage the shards   staging, a split at a time
//
// What grows with the number of samples travels in parcels on the stage, and waits on the coordinator's disk.

// step is what the tasks of one job do, with all that they share.
type step interface {
	do(ctx context.Context, worker cluster.Worker, task []byte) (result any, err error)
}

func init() {
	gob.Register(&errands{})
	gob.Register(&surveying{})
	gob.Register(&staging{})
	gob.Register(&shuffling{})
}

// Work is the cluster.Work that does the tasks of Pack.
func Work(ctx context.Context, worker cluster.Worker, shared, task []byte) ([]byte, error) {
	var s step
	if err := wire.Unmarshal(shared, &s); err != nil {
		return nil, err
	}
	result, err := s.do(ctx, worker, task)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(result)
}

// runStep runs a job of so many tasks, and passes their results to take in order.
func runStep[T, R any](ctx context.Context, on cluster.Cluster, s step, tasks int, task func(i int) (T, error), take func(i int, result *R) error) error {
	shared, err := wire.Marshal(&s)
	if err != nil || tasks == 0 {
		return err
	}
	return on.Run(ctx, cluster.Job{
		Kind: "pack", Shared: shared, Tasks: tasks,
		Task: func(i int) ([]byte, error) {
			made, err := task(i)
			if err != nil {
				return nil, err
			}
			return wire.Marshal(&made)
		},
		Result: func(i int, encoded []byte) error {
			var result R
			if err := wire.Unmarshal(encoded, &result); err != nil {
				return err
			}
			return take(i, &result)
		},
	})
}

// errands is the step whose tasks are each an errand.Errand.
type errands struct{ Depot errand.Depot }

func (e *errands) do(ctx context.Context, worker cluster.Worker, task []byte) (any, error) {
	var one errand.Errand
	if err := wire.Unmarshal(task, &one); err != nil {
		return nil, err
	}
	return e.Depot.Wrap(ctx, worker.Store, func(report io.Writer) error { return one.Run(ctx, worker.Store, report) })
}

// errandRunner returns nil if there is no cluster.
func (t *target) errandRunner() errand.Runner {
	if t.Cluster == nil {
		return nil
	}
	return func(ctx context.Context, all []errand.Errand, take func(report io.Reader) error) error {
		return runStep(ctx, t.Cluster, &errands{t.depot()}, len(all),
			func(i int) (errand.Errand, error) { return all[i], nil },
			func(_ int, report *errand.Parcel) error { return report.Read(ctx, t.Store, take) })
	}
}

// depot is on the stage. A dry run may write nothing there, so its parcels stay in memory.
func (t *target) depot() errand.Depot {
	if t.DryRun {
		return ""
	}
	return errand.Depot(t.draft.Scratch("parcel"))
}
