package dump_test

import (
	"bytes"
	"context"
	"log"
	"os"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/dump"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
)

func Example() {
	var example proto.Builder
	example.Bytes("name", []byte("Iris setosa"))
	example.Floats("petal", 1.4, 0.2)
	var file bytes.Buffer
	records := record.NewWriter(&file, record.Gzip)
	if records.Write(example.Append(nil)) != nil || records.Close() != nil {
		log.Fatal("the record was not written")
	}

	// For shards at a path, use inspect.Open.
	in := inspect.Stream("iris", &file, record.ReaderOptions{})
	if _, err := dump.Write(context.Background(), os.Stdout, in, dump.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output: {"file":"iris","record":0,"split":"default","features":{"name":["Iris setosa"],"petal":[1.4,0.2]}}
}
