package schema_test

import (
	"fmt"
	"log"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// A record of the ImageNet scripts is known by its feature names.
func Example() {
	var builder proto.Builder
	builder.Bytes("image/encoded", []byte("the file's bytes"))
	builder.Bytes("image/filename", []byte("1.jpg"))
	builder.Ints("image/class/label", 3)
	var example proto.View
	if err := example.Parse(builder.Append(nil)); err != nil {
		log.Fatal(err)
	}

	mapping, err := schema.Options{ClassOffset: -1}.Open(nil, &example)
	if err != nil {
		log.Fatal(err)
	}
	var s sample.Sample
	err = mapping.Read(&example, &s)
	fmt.Println(mapping.Convention(), string(s.Key), sample.First[*sample.Class](&s).ID, err)
	// Output: imagenet 1.jpg 2 <nil>
}
