package shard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

func Example() {
	folder, err := os.MkdirTemp("", "shard")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	fmt.Println(writeAndRead(context.Background(), folder))
	// Output: world <nil>
}

func writeAndRead(ctx context.Context, folder string) (string, error) {
	file, err := os.Create(filepath.Join(folder, "train.tfrecord"))
	if err != nil {
		return "", err
	}
	records := record.NewWriter(file, record.None)
	if err := errors.Join(records.Write([]byte("hello")), records.Write([]byte("world")), records.Close(), file.Close()); err != nil {
		return "", err
	}

	set, err := shard.Open(ctx, folder, shard.Options{Split: "train"})
	if err != nil {
		return "", err
	}
	payload, err := set.Record(ctx, 1)
	return string(payload), err
}
