package shard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/tfshard/tfshard/internal/publishing"
	"github.com/tfshard/tfshard/internal/setfile"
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
	draft, err := publishing.Begin(ctx, folder, publishing.Options{})
	if err != nil {
		return "", err
	}
	defer draft.Close()
	entry, err := draft.Write(ctx, setfile.ShardName("train", 0, 1), record.Gzip, func(add func([]byte) error) error {
		return errors.Join(add([]byte("hello")), add([]byte("world")))
	})
	if err != nil {
		return "", err
	}
	if err := draft.Commit(ctx, &shard.Manifest{Splits: []shard.Split{{Name: "train", Shards: []shard.Entry{entry}}}}); err != nil {
		return "", err
	}

	set, err := shard.Open(ctx, folder, shard.Options{Split: "train"})
	if err != nil {
		return "", err
	}
	payload, err := set.Record(ctx, 1)
	return string(payload), err
}
