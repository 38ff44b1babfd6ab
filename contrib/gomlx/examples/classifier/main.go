// Classifier draws digits, packs them, and trains a model to name them. It stops
// halfway, and resumes from what it saved. With -folder you can stop it yourself
// at any time, and run it again.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/tfshard/tfshard/contrib/gomlx/examples/internal/digits"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
)

func main() {
	folder := flag.String("folder", "", "where to keep the data and the checkpoint (default: a temporary folder)")
	steps := flag.Int("steps", 1000, "the step to train up to")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *folder, *steps)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string, steps int) (err error) {
	if folder == "" {
		if folder, err = os.MkdirTemp("", "tfshard"); err != nil {
			return err
		}
		defer os.RemoveAll(folder)
	}
	data, saved := filepath.Join(folder, "data"), filepath.Join(folder, "checkpoint")
	if err := pack(ctx, filepath.Join(folder, "images"), data, 10_000); err != nil {
		return err
	}
	for _, until := range []int{steps / 2, steps} {
		// Nothing but files passes from one session to the next.
		s, err := openSession(saved)
		if err != nil {
			return err
		}
		from := s.trainer.GlobalStep()
		if err := s.train(ctx, data, until); err != nil {
			return err
		}
		accuracy, err := s.test(ctx, data)
		if err != nil {
			return err
		}
		fmt.Printf("steps %d to %d: held-out accuracy %.1f%%\n", from, s.trainer.GlobalStep(), 100*accuracy)
	}
	return nil
}

// pack gives the same shards each time, so a saved state still fits them.
func pack(ctx context.Context, images, data string, count int) error {
	if err := digits.Draw(images, count, 1); err != nil {
		return err
	}
	labelled := source.Folder(images, source.Options{LabelPattern: digits.LabelPattern, LabelKind: schema.Class})
	_, err := encode.Pack(ctx, labelled, data, encode.Options{Shards: 4, Overwrite: true})
	return err
}
