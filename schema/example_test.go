package schema_test

import (
	"fmt"
	"log"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

func Example() {
	var builder proto.Builder
	schema.Default().Write(&builder, &schema.Sample{
		Key:       []byte("cat/1.png"),
		Images:    [][]byte{[]byte("the file's bytes")},
		LabelKind: schema.Class,
		Class:     3,
	})

	var example proto.View
	if err := example.Parse(builder.Append(nil)); err != nil {
		log.Fatal(err)
	}
	names, err := schema.Detect(&example)
	if err != nil {
		log.Fatal(err)
	}
	var sample schema.Sample
	err = names.Read(&example, &sample)
	fmt.Println(string(sample.Key), sample.LabelKind, sample.Class, err)
	// Output: cat/1.png class 3 <nil>
}
