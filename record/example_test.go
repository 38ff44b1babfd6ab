package record_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"

	"github.com/tfshard/tfshard/record"
)

func Example() {
	var file bytes.Buffer
	writer := record.NewWriter(&file, record.Gzip)
	for _, payload := range []string{"hello", "world"} {
		if err := writer.Write([]byte(payload)); err != nil {
			log.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		log.Fatal(err)
	}

	reader := record.NewReader(&file, record.ReaderOptions{})
	for {
		payload, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s (%s)\n", payload, reader.Compression())
	}
	// Output:
	// hello (gzip)
	// world (gzip)
}
