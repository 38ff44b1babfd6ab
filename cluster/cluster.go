// Package cluster is how encode.Pack and check.Verify hand their work to other
// machines. It schedules nothing: contrib/beam has a Cluster that Apache Beam runs.
//
//	coordinator ── Job.Task ──► Work ─────────────────────────── Job.Result ──► coordinator
//	                              └─ Worker.Emit ─► Reduce ───── Job.Reduced ─►
//
// One call of Pack or Verify runs several jobs, one after another.
// Coordinator and workers must be one build of tfshard, and must reach the files by the same paths.
package cluster

import (
	"context"
	"iter"

	"github.com/tfshard/tfshard/store"
)

// Cluster runs jobs.
type Cluster interface {
	// Run has Work done for each of the job's tasks, and hands it the results.
	Run(ctx context.Context, job Job) error
}

// Job is a number of tasks of one kind, such as one for each shard.
type Job struct {
	// Kind says which Work does the tasks: "pack" for encode.Work, and "verify" for check.Work and check.Reduce.
	Kind string
	// Shared is what all its tasks need.
	Shared []byte
	Tasks  int
	// Task makes task number i. It is safe for concurrent use.
	Task func(i int) ([]byte, error)
	// Result takes one result for each task, one at a time and in order.
	Result func(i int, result []byte) error

	// Groups, if above 0, says that each task has a value for each of so many groups. A Cluster that can bring
	// them together sets Worker.Emit, and runs Reduce for each group. Any other Cluster ignores Groups and Reduced.
	Groups int
	// Reduced takes one result for each group, one at a time and in order.
	Reduced func(group int, result []byte) error
}

// Work does one task. A task may run more than once, even at the same time, and
// any one of its results will do. Bad data is part of a result; an error calls for another try.
type Work func(ctx context.Context, worker Worker, shared, task []byte) (result []byte, err error)

// Reduce takes one group's values, in any order. They must come from exactly one successful run of each task.
type Reduce func(ctx context.Context, shared []byte, values iter.Seq[[]byte]) (result []byte, err error)

// Worker is what a machine gives to one task.
type Worker struct {
	// Cores defaults to all.
	Cores int
	// Store holds the files. The default is the same as for the coordinator's options.
	Store store.Store
	// Emit, if set, adds a value to one of Job.Groups. Without it, the values go to the coordinator in the task's result.
	Emit func(group int, value []byte)
}
