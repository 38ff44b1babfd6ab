package shardio_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/contrib/beam/shardio"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/source"
)

func init() { register.Function2x1(keepShortLabels) }

func keepShortLabels(payload []byte, emit func([]byte)) error {
	var example proto.View
	err := example.Parse(payload)
	if label, _ := example.Get("label").Bytes(); err == nil && len(label) <= 3 {
		emit(payload)
	}
	return err
}

// The program has called beam.Init.
func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "digits")
	defer os.RemoveAll(folder)
	all, short := folder+"/all", folder+"/short"
	digits := source.Folder("../../../examples/samples/digits", source.Options{LabelPattern: "^[^_]+"})

	packed, err := encode.Pack(ctx, digits, all, encode.Options{Shards: 4, Cluster: shardio.Cluster{}})
	if err != nil {
		log.Panic(err)
	}

	pipeline, scope := beam.NewPipelineWithRoot()
	records := shardio.Read(scope, all, shardio.ReadOptions{})
	kept := beam.ParDo(scope, keepShortLabels, records)
	shardio.Write(scope, short, shardio.WriteOptions{Charset: packed.Manifest.Charset}, kept)
	_, err = beam.Run(ctx, "prism", pipeline)
	if err != nil {
		log.Panic(err)
	}

	verified, err := check.Verify(ctx, []string{short}, check.Options{Deep: true, Cluster: shardio.Cluster{}})
	fmt.Println(verified.Records, "of", packed.Records, "records, and the problems:", err)
	// Output: 9 of 24 records, and the problems: <nil>
}
