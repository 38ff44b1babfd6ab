// Command library does two of the benchmark's jobs as a plain Go program would, with the library's defaults.
//
//	library read SHARDS STEPS    two epochs of a loader
//	library write FOLDER OUT     each file through one goroutine's Writer.Add
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

func main() {
	jobs := map[string]func(ctx context.Context, input, argument string) (records int, err error){"read": read, "write": write}
	if len(os.Args) < 4 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: library read SHARDS STEPS, or library write FOLDER OUT")
	}
	records, err := jobs[os.Args[1]](context.Background(), os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("{\"records\": %d}\n", records)
}

func read(ctx context.Context, shards, steps string) (records int, _ error) {
	set, err := shard.Open(ctx, shards, shard.Options{})
	if err != nil {
		return 0, err
	}
	pipeline, err := transform.Parse(steps)
	if err != nil {
		return 0, err
	}
	loader, err := decode.NewLoader(ctx, set, decode.Options{Transform: pipeline})
	if err != nil {
		return 0, err
	}
	for batch, err := range loader.Epochs(ctx, 2) {
		if err != nil {
			return 0, err
		}
		records += batch.Len()
		batch.Release()
	}
	return records, nil
}

func write(ctx context.Context, folder, out string) (records int, _ error) {
	paths, err := doublestar.FilepathGlob(filepath.Join(folder, "**", "*.*"))
	if err != nil {
		return 0, err
	}
	writer, err := encode.NewWriter(ctx, out, sample.Spec{{Name: "image", Kind: "image"}, {Name: "label", Kind: "class"}}, encode.Options{})
	if err != nil {
		return 0, err
	}
	defer writer.Close()
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		class := &sample.Class{Name: []byte(filepath.Base(filepath.Dir(path)))}
		if err := writer.Add(sample.New(filepath.Base(path), &sample.Image{Files: [][]byte{file}}, class)); err != nil {
			return 0, err
		}
	}
	report, err := writer.Commit()
	return int(report.Records), err
}
