package localcopy_test

import (
	"context"
	"log"

	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store/localcopy"
)

// The program must also import store/cloud.
func Example() {
	files := localcopy.New(nil, localcopy.Options{Folder: "/scratch/copy", MaxSize: 500e9})
	set, err := shard.Open(context.Background(), "s3://bucket/data", shard.Options{Split: "train", Store: files})
	if err != nil {
		log.Fatal(err)
	}
	log.Print(len(set.Shards))
}
