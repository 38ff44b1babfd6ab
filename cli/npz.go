package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/cli/internal/npz"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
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
		if err := files.Remove(ctx, store.Join(f.path, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (f *npzFolder) add(ctx context.Context, arrays []npz.Array) error {
	var content bytes.Buffer
	if err := npz.Write(&content, arrays); err != nil {
		return err
	}
	name := f.next.String()
	f.next.step++
	return store.ReplaceFile(ctx, store.OrDefault(nil), store.Join(f.path, name), store.Join(f.path, "."+name), content.Bytes())
}

func arraysOf(batch *decode.Batch, loader *decode.Loader, options *decode.Options) []npz.Array {
	arrays := []npz.Array{npz.Strings("keys", batch.Keys)}
	if !options.FeaturesOnly {
		arrays = append(arrays, tensorArray("images", &batch.Images), npz.Numbers("seq_lens", batch.SeqLens))
	}
	switch sparse := &batch.Sparse; loader.LabelKind() {
	case schema.Class:
		arrays = append(arrays, npz.Numbers("classes", batch.Classes))
	case schema.Text:
		arrays = append(arrays, npz.Numbers("indices", sparse.Indices, len(sparse.Values), 2),
			npz.Numbers("values", sparse.Values), npz.Numbers("dense_shape", sparse.Shape[:]))
	}
	if dense := &batch.Dense; options.Dense {
		arrays = append(arrays, npz.Numbers("targets", dense.Values, batch.Len(), int(dense.Shape[1])), npz.Numbers("target_lengths", dense.Lengths))
	}
	if boxes := &batch.Boxes; loader.HasBoxes() {
		arrays = append(arrays, npz.Numbers("boxes", boxes.Values, len(boxes.Classes), 4), npz.Numbers("box_classes", boxes.Classes),
			npz.Numbers("box_slices", boxes.Slices), offsetsArray("box_offsets", boxes.Offsets))
	}
	if options.Decoding.Masks {
		arrays = append(arrays, tensorArray("masks", &batch.Masks))
	}
	if options.Decoding.Depth > 0 {
		arrays = append(arrays, npz.Numbers("depths", batch.Depths))
	}
	for i := range batch.Columns {
		arrays = append(arrays, columnArrays(&batch.Columns[i], batch.Len())...)
	}
	return arrays
}

func tensorArray(name string, tensor *decode.Tensor) npz.Array {
	if tensor.Float {
		return npz.Numbers(name, tensor.Float32, tensor.Shape...)
	}
	return npz.Numbers(name, tensor.Uint8, tensor.Shape...)
}

func offsetsArray(name string, offsets []int) npz.Array {
	wide := make([]int64, len(offsets))
	for i, offset := range offsets {
		wide[i] = int64(offset)
	}
	return npz.Numbers(name, wide)
}

// columnArrays gives a column its feature's name, made safe as a file name and set apart from the batch's own arrays.
func columnArrays(column *decode.Column, samples int) (arrays []npz.Array) {
	name := url.PathEscape(column.Name)
	own := []string{"keys", "images", "seq_lens", "classes", "indices", "values", "dense_shape", "targets", "target_lengths", "masks", "depths",
		"boxes", "box_classes", "box_slices", "box_offsets"}
	if slices.Contains(own, name) {
		name = "feature;" + name
	}
	var shape []int
	if column.Count > 1 {
		shape = []int{samples, column.Count}
	} else if column.Count == decode.AnyCount {
		arrays = append(arrays, offsetsArray(name+";offsets", column.Offsets))
	}
	switch column.Kind {
	case proto.Bytes:
		return append(arrays, npz.Strings(name, column.Bytes, shape...))
	case proto.Float:
		return append(arrays, npz.Numbers(name, column.Floats, shape...))
	default:
		return append(arrays, npz.Numbers(name, column.Ints, shape...))
	}
}
