package cluster_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/source"
)

// inTurn is the least that a Cluster does. A real one sends the bytes elsewhere.
type inTurn struct{}

func (inTurn) Run(ctx context.Context, job cluster.Job) error {
	for i := range job.Tasks {
		task, err := job.Task(i)
		if err != nil {
			return err
		}
		result, err := encode.Work(ctx, cluster.Worker{}, job.Shared, task)
		if err != nil {
			return err
		}
		fmt.Println(job.Kind, "task", i)
		if err := job.Result(i, result); err != nil {
			return err
		}
	}
	return nil
}

func Example() {
	folder, _ := os.MkdirTemp("", "digits")
	defer os.RemoveAll(folder)

	digits := source.Folder("../examples/samples/digits", source.Options{LabelPattern: "^[^_]+"})
	report, err := encode.Pack(context.Background(), digits, folder, encode.Options{Shards: 2, Cluster: inTurn{}})
	if err != nil {
		log.Print(err)
	}
	fmt.Println(report.Records, "records")
	// Output:
	// pack task 0
	// pack task 1
	// 24 records
}
