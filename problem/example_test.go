package problem_test

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
)

func Example() {
	var file bytes.Buffer
	writer := record.NewWriter(&file, record.None)
	_ = writer.Write([]byte("hello"))
	_ = writer.Close()
	file.Truncate(15)

	_, err := record.NewReader(&file, record.ReaderOptions{}).Next()
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		fmt.Println(fault.Record, fault.Offset, problem.KindOf(err))
	}
	fmt.Println(problem.InFile("train.tfrecord", err))
	// Output:
	// 0 0 data
	// train.tfrecord: record 0 at byte 0: the file is cut short
}
