package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/tfshard/tfshard/cli/internal/npz"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/store"
)

// npzFolder holds one run's batches, each in a file that is numbered by its step.
type npzFolder struct {
	path string
	next npzName
}

// npzName is what the name of a batch's file says.
type npzName struct {
	step        int64
	rank, world int
}

func (n npzName) String() string {
	if n.world == 1 {
		return fmt.Sprintf("batch-%06d.npz", n.step)
	}
	return fmt.Sprintf("batch-%06d-rank-%d-of-%d.npz", n.step, n.rank, n.world)
}

func parseNPZName(text string) (name npzName, ok bool) {
	name.world = 1
	_, _ = fmt.Sscanf(text, "batch-%d-rank-%d-of-%d", &name.step, &name.rank, &name.world) // A lone rank's name ends early.
	return name, name.world > 0 && name.String() == text
}

// prepare removes the batches that do not come before the loader's start, so that two runs never
// mix. It leaves alone the files of this run's other ranks, which may be writing already.
func (f *npzFolder) prepare(ctx context.Context, loader *decode.Loader, rank int) error {
	files, world := store.OrDefault(nil), loader.State().World
	f.next = npzName{loader.StepsBefore(world), rank, world}
	if err := files.MakeFolder(ctx, f.path); err != nil {
		return err
	}
	for entry, err := range files.List(ctx, f.path) {
		if err != nil {
			return err
		}
		name, ok := parseNPZName(strings.TrimPrefix(entry.Name(), ".")) // A killed run leaves its last file hidden.
		if !ok || name.world == world && name.rank != rank || name.step < loader.StepsBefore(name.world) {
			continue
		}
		if err := files.Remove(ctx, address.Join(f.path, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (f *npzFolder) add(ctx context.Context, arrays []sample.Array) error {
	name := f.next.String()
	f.next.step++
	return fileio.PublishVia(ctx, store.OrDefault(nil), address.Join(f.path, name), address.Join(f.path, "."+name),
		func(w io.Writer) error { return npz.Write(w, arrays) })
}
