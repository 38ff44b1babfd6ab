// Package cluster is how encode.Pack and check.Verify hand their shards to other
// machines. It schedules nothing: contrib/beam has a Cluster that Apache Beam runs.
//
//	coordinator: plan ── Job.Task ──►  worker: Work  ── Job.Result ──► merge, commit
//
// Coordinator and workers must be one build of tfshard, and must reach the files by the same paths.
package cluster

import (
	"context"

	"github.com/tfshard/tfshard/store"
)

// Cluster runs jobs.
type Cluster interface {
	// Run has Work done for each of the job's tasks, and hands it the results.
	Run(ctx context.Context, job Job) error
}

// Job is a number of tasks, one for each shard.
type Job struct {
	// Kind says which Work does the tasks: "pack" for encode.Work, and "verify" for check.Work.
	Kind string
	// Shared is what all its tasks need.
	Shared []byte
	Tasks  int
	// Task makes task number i. It is safe for concurrent use.
	Task func(i int) ([]byte, error)
	// Result takes one result for each task, one at a time and in order.
	Result func(i int, result []byte) error
}

// Work does one task. A task may run more than once, even at the same time, and
// any one of its results will do. Bad data is part of a result; an error calls for another try.
type Work func(ctx context.Context, worker Worker, shared, task []byte) (result []byte, err error)

// Worker is what a machine gives to one task.
type Worker struct {
	// Cores defaults to all.
	Cores int
	// Store holds the files. The default is the same as for the coordinator's options.
	Store store.Store
}
