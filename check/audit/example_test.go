package audit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/source"
)

func ExampleSource() {
	digits := source.At("../../examples/samples/digits", source.Options{LabelPattern: "^[^_]+"})
	report, err := audit.Source(context.Background(), digits, audit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Samples, "samples, and", len(report.NearCopies), "groups of near copies")
	// Output: 24 samples, and 0 groups of near copies
}
