package check_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
)

func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)

	damaged := filepath.Join(folder, "train.tfrecord")
	content := fixture.Records(record.None, []byte("one"), []byte("two"), []byte("three"))
	content[32] ^= 1
	_ = os.WriteFile(damaged, content, 0o644)

	report, _ := check.Verify(ctx, []string{damaged}, check.Options{})
	for _, fault := range report.Problems {
		fmt.Println("record", fault.Record, "at byte", fault.Offset, "-", fault.Err)
	}

	repaired, err := check.Repair(ctx, damaged, filepath.Join(folder, "repaired"), check.RepairOptions{})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println("kept", repaired.Records, "and lost the bytes from", repaired.Losses[0].Start, "up to", repaired.Losses[0].End)
	// Output:
	// record 1 at byte 19 - payload checksum mismatch
	// kept 2 and lost the bytes from 19 up to 38
}
