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
	register.DoFn3x1[context.Context, int, func(int, []byte), error](&workFn{})
	register.DoFn3x2[context.Context, int, func(*[]byte) bool, int64, error](&reduceFn{})
}

var (
	works   = map[string]cluster.Work{"pack": encode.Work, "verify": check.Work}
	reduces = map[string]cluster.Reduce{"verify": check.Reduce}
)

var tasksDone = beam.NewCounter("tfshard", "tasks_done")

// work spreads the numbers of a job's tasks over the workers, and groups the values that the tasks emit, if any.
func work(s beam.Scope, box mailbox, job cluster.Job) {
	numbers := beam.ParDo(s, countTo, beam.Create(s, job.Tasks))
	values := beam.ParDo(s, &workFn{Box: box, Kind: job.Kind, Emits: job.Groups > 0}, beam.Reshuffle(s, numbers))
	reduced := beam.ParDo(s, &reduceFn{Box: box, Kind: job.Kind}, beam.GroupByKey(s, values))
	beam.Combine(s, add, reduced) // Prism spins on a core for each bundle of a stage that has no output.
}

func countTo(n int, emit func(int)) {
	for i := range n {
		emit(i)
	}
}

// workFn does tasks.
type workFn struct {
	Box   mailbox
	Kind  string
	Emits bool

	shared  []byte
	emitted map[int][]byte // By the latest try.
}

func (f *workFn) ProcessElement(ctx context.Context, i int, emit func(int, []byte)) error {
	// A runner repeats whole bundles, and then drops what they have emitted.
	if _, err := files.Stat(ctx, f.Box.path(resultName(i))); err == nil && !f.Emits {
		return nil
	}
	if err := retry(ctx, func() error { return f.do(ctx, i) }); err != nil {
		return f.Box.giveUp(ctx, fmt.Errorf("a worker gave up on task %d: %w", i, err))
	}
	for group, value := range f.emitted {
		emit(group, value)
	}
	tasksDone.Inc(ctx, 1)
	return nil
}

// running lets the tasks of one process share its cores, as runners differ in how many they start.
var running atomic.Int64

func (f *workFn) do(ctx context.Context, i int) (err error) {
	worker := cluster.Worker{Cores: max(1, runtime.GOMAXPROCS(0)/int(running.Add(1)))}
	defer running.Add(-1)
	if f.Emits {
		f.emitted = map[int][]byte{}
		worker.Emit = func(group int, value []byte) { f.emitted[group] = value }
	}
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

// reduceFn reduces groups.
type reduceFn struct {
	Box  mailbox
	Kind string
}

// ProcessElement returns how many groups it did.
func (f *reduceFn) ProcessElement(ctx context.Context, group int, next func(*[]byte) bool) (int64, error) {
	var shared, result []byte
	err := retry(ctx, func() (err error) {
		shared, err = f.Box.read(ctx, sharedName)
		return err
	})
	if err == nil { // The values can be read only once, so another try is up to the runner.
		result, err = reduces[f.Kind](ctx, shared, func(yield func([]byte) bool) {
			for value := []byte(nil); next(&value) && yield(value); {
				value = nil
			}
		})
	}
	if err == nil {
		err = retry(ctx, func() error { return f.Box.write(ctx, reducedName(group), result) })
	}
	if err != nil {
		return 0, f.Box.giveUp(ctx, fmt.Errorf("a worker gave up on group %d: %w", group, err))
	}
	return 1, nil
}
