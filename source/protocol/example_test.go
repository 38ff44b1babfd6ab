package protocol_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tfshard/tfshard/source/protocol"
)

func Example() {
	ctx := context.Background()
	registry, err := protocol.Load(ctx, "../../examples/samples/protocol/database.yml", protocol.Options{})
	if err != nil {
		log.Fatal(err)
	}
	small, err := registry.Protocol("Lines.Transcription.Small")
	if err != nil {
		log.Fatal(err)
	}
	files, err := small.Subset(ctx, "test")
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range files {
		text, err := file.Get(ctx, "label")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(file.URI, text)
	}
	// Output: 03 Who took the map?
}
