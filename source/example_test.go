package source_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// A table joins the slices of each scan into one sample.
func ExampleAt() {
	ctx := context.Background()
	scans := source.At("../examples/samples/scans", source.Options{Table: "slices.csv", VolumeColumn: "scan", SliceColumn: "position"})
	listing, err := scans.List(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer listing.Close()

	var scan sample.Sample
	for _, item := range listing.Split("train") {
		if err := listing.Load(ctx, item, &scan); err != nil {
			fmt.Println(listing.Problem(item, err))
			continue
		}
		fmt.Println(item.Key, item.Label, sample.First[*sample.Image](&scan).Slices(), "slices")
	}
	// Output:
	// a nodule 3 slices
	// b clear 2 slices
	// c nodule 4 slices
}
