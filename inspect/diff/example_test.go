package diff_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/inspect/diff"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
)

func Example() {
	folder, _ := os.MkdirTemp("", "diff")
	defer os.RemoveAll(folder)
	save := func(name, label string) string {
		path := filepath.Join(folder, name)
		row := fixture.Features{"key": "1.png", "image": fixture.PNG(4, 4, 1), "label": label}
		_ = os.WriteFile(path, fixture.Records(record.None, row.Example()), 0o666)
		return path
	}

	result, err := diff.Compare(context.Background(), save("old.tfrecord", "cat"), save("new.tfrecord", "dog"), diff.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Equal(), result.Relabelled)
	// Output: false [{1.png cat dog}]
}
