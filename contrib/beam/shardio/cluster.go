package shardio

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // The default runner.

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
)

// Cluster is a cluster.Cluster that runs each job as a Beam pipeline. The zero
// Cluster uses the Prism runner in this process. Call beam.Init first.
type Cluster struct {
	// Runner names a registered runner. Beam's own flags adjust it.
	Runner string
	// WorkFolder carries tasks to the workers and results back, as Beam's Go SDK
	// returns no data from a pipeline. Each job makes and removes a folder in it.
	// Where the workers are in this process, the default is the temporary folder.
	WorkFolder string
}

// InProcess reports whether the workers will be part of this process.
func (c Cluster) InProcess() bool {
	return c.embedded() && *jobopts.EnvironmentType == "" || jobopts.IsLoopback()
}

// embedded reports whether the runner itself will be part of this process.
func (c Cluster) embedded() bool {
	return cmp.Or(c.Runner, "prism") == "prism" && *jobopts.Endpoint == ""
}

// Check refuses settings that cannot work. Run does so too, but only after the planning.
func (c Cluster) Check() error {
	switch {
	case *jobopts.Async:
		return problem.Optionf("Beam's async option cannot work, since this process finishes what the workers have done")
	case c.WorkFolder == "" && !c.InProcess():
		return problem.Optionf("give Cluster.WorkFolder, a folder or bucket that this process and all workers can write to")
	}
	return nil
}

// Run implements cluster.Cluster.
func (c Cluster) Run(ctx context.Context, job cluster.Job) error {
	if err := c.Check(); err != nil || job.Tasks == 0 {
		return err
	}
	if c.embedded() { // Prism would group the values in this process's memory, where the coordinator uses its disk.
		job.Groups = 0
	}
	box := mailbox(address.Join(cmp.Or(c.WorkFolder, os.TempDir()), "tfshard-job-"+rand.Text()))
	defer box.remove(context.WithoutCancel(ctx))
	if c.WorkFolder == "" { // Tasks may hold a signed URL, which is not for this machine's other users.
		if err := os.Mkdir(string(box), 0o700); err != nil {
			return err
		}
	}
	if err := box.post(ctx, job); err != nil {
		return err
	}
	pipeline, scope := beam.NewPipelineWithRoot()
	work(scope.Scope("tfshard "+job.Kind), box, job)
	if _, err := beam.Run(ctx, cmp.Or(c.Runner, "prism"), pipeline); err != nil {
		return cmp.Or(ctx.Err(), box.failure(ctx), err)
	}
	if err := box.collect(ctx, job.Tasks, resultName, job.Result); err != nil {
		return err
	}
	return box.collect(ctx, job.Groups, reducedName, job.Reduced)
}

// mailbox is the folder of one job.
type mailbox string

const sharedName, failureName = "shared", "failure"

func taskName(i int) string        { return fmt.Sprint(i, ".task") }
func resultName(i int) string      { return fmt.Sprint(i, ".result") }
func reducedName(group int) string { return fmt.Sprint(group, ".reduced") }

func (m mailbox) path(name string) string { return address.Join(string(m), name) }

func (m mailbox) read(ctx context.Context, name string) ([]byte, error) {
	return fileio.AppendFile(ctx, files, nil, m.path(name))
}

// write shows readers all of the content or none, whoever else writes it.
func (m mailbox) write(ctx context.Context, name string, content []byte) error {
	return fileio.Publish(ctx, files, m.path(name), fileio.Bytes(content))
}

func (m mailbox) post(ctx context.Context, job cluster.Job) error {
	if err := files.MakeFolder(ctx, string(m)); err != nil {
		return err
	}
	if err := fileio.WriteFile(ctx, files, m.path(sharedName), job.Shared); err != nil {
		return err
	}
	making := make(chan struct{}, min(runtime.GOMAXPROCS(0), 4)) // A task takes far more memory to make than to send.
	return pool.Each(ctx, inFlight, job.Tasks, func(ctx context.Context, _, i int) error {
		making <- struct{}{}
		task, err := job.Task(i)
		<-making
		if err != nil {
			return err
		}
		return fileio.WriteFile(ctx, files, m.path(taskName(i)), task)
	})
}

// inFlight is how many tasks or results are on their way at once.
const inFlight = 16

// collect passes take the contents of so many files, in order.
func (m mailbox) collect(ctx context.Context, count int, name func(i int) string, take func(i int, result []byte) error) error {
	type fetch struct {
		task   int
		result []byte
		err    error
	}
	return pool.Ordered[*fetch]{
		Workers: inFlight,
		Ahead:   inFlight,
		Produce: func(_ context.Context, submit func(*fetch) error) (err error) {
			for i := 0; i < count && err == nil; i++ {
				err = submit(&fetch{task: i})
			}
			return err
		},
		Work: func(ctx context.Context, _ int, f *fetch) {
			f.err = retry(ctx, func() (err error) { // A late copy of the task may be replacing its result.
				f.result, err = m.read(ctx, name(f.task))
				return err
			})
		},
		Consume: func(f *fetch) error {
			if errors.Is(f.err, fs.ErrNotExist) { // Beam takes a cancelled job for a success.
				return fmt.Errorf("the job ended before task %d of %d was done: was it cancelled?", f.task, count)
			} else if f.err != nil {
				return f.err
			}
			return take(f.task, f.result)
		},
	}.Run(ctx)
}

// giveUp returns a failure, and leaves it for the coordinator unless there is an earlier one, which may be its cause.
func (m mailbox) giveUp(ctx context.Context, failure error) error {
	if ctx.Err() == nil && m.failure(ctx) == nil {
		_ = m.write(ctx, failureName, []byte(failure.Error())) // The runner reports it too.
	}
	return failure
}

// failure returns why a task gave up, without the pages that a runner puts around it.
func (m mailbox) failure(ctx context.Context) error {
	message, err := m.read(ctx, failureName)
	if err != nil {
		return nil
	}
	return errors.New(string(message))
}

// remove also stops a job that is still running, as its tasks are then gone.
func (m mailbox) remove(ctx context.Context) {
	_ = retry(ctx, func() error { return fileio.RemoveAll(ctx, files, string(m)) }) // Only temporary files are at stake.
}
