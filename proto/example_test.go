package proto_test

import (
	"fmt"
	"log"

	"github.com/tfshard/tfshard/proto"
)

func Example() {
	var builder proto.Builder
	builder.Bytes("name", []byte("tabby"))
	builder.Ints("label", 3)
	builder.Floats("box", 0.25, 0.5)
	payload := builder.Append(nil)

	var view proto.View
	if err := view.Parse(payload); err != nil {
		log.Fatal(err)
	}
	for name, value := range view.All() {
		fmt.Printf("%s: %d of kind %s\n", name, value.Len(), value.Kind())
	}
	fmt.Println(view.Get("label").Int())
	fmt.Println(view.Get("box").AppendFloats(nil))
	// Output:
	// box: 2 of kind float
	// label: 1 of kind int64
	// name: 1 of kind bytes
	// 3 true
	// [0.25 0.5]
}
