package shardio

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/encode"
)

func init() {
	register.Function2x0(countTo)
	register.Emitter1[int]()
	register.DoFn2x2[context.Context, int, int64, error](&workFn{})
}

var works = map[string]cluster.Work{"pack": encode.Work, "verify": check.Work}

var tasksDone = beam.NewCounter("tfshard", "tasks_done")

// work spreads the numbers of a job's tasks over the workers.
func work(s beam.Scope, box mailbox, job cluster.Job) {
	numbers := beam.ParDo(s, countTo, beam.Create(s, job.Tasks))
	done := beam.ParDo(s, &workFn{Box: box, Kind: job.Kind}, beam.Reshuffle(s, numbers))
	beam.Combine(s, add, done) // Prism spins on a core for each bundle of a stage that has no output.
}

func countTo(n int, emit func(int)) {
	for i := range n {
		emit(i)
	}
}

type workFn struct {
	Box  mailbox
	Kind string

	shared []byte
}

// ProcessElement returns how many tasks it did.
func (f *workFn) ProcessElement(ctx context.Context, i int) (int64, error) {
	if _, err := files.Stat(ctx, f.Box.path(resultName(i))); err == nil {
		return 0, nil // A runner repeats whole bundles.
	}
	if err := retry(ctx, func() error { return f.do(ctx, i) }); err != nil {
		err = fmt.Errorf("a worker gave up on task %d: %w", i, err)
		if ctx.Err() == nil {
			_ = f.Box.write(ctx, failureName, []byte(err.Error())) // The runner reports it too.
		}
		return 0, err
	}
	tasksDone.Inc(ctx, 1)
	return 1, nil
}

// running lets the tasks of one process share its cores, as runners differ in how many they start.
var running atomic.Int64

func (f *workFn) do(ctx context.Context, i int) (err error) {
	worker := cluster.Worker{Cores: max(1, runtime.GOMAXPROCS(0)/int(running.Add(1)))}
	defer running.Add(-1)
	if f.shared == nil {
		if f.shared, err = f.Box.read(ctx, sharedName); err != nil {
			f.shared = nil
			return err
		}
	}
	task, err := f.Box.read(ctx, taskName(i))
	if err != nil {
		return err
	}
	result, err := works[f.Kind](ctx, worker, f.shared, task)
	if err != nil {
		return err
	}
	return f.Box.write(ctx, resultName(i), result)
}
