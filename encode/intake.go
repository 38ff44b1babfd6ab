package encode

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// pictureSize is the length of the two hashes of a picture. An entry of a queue is those, and then the
// Example with its entry points attached.
const pictureSize = 16

// intake is the memory of one call of Writer.Add. It encodes the caller's sample without changing it.
type intake struct {
	*encoder
	sample   sample.Sample // It shares the caller's values, except those that need to change.
	needsKey bool
	label    sample.Text
	pixels   sample.Image // Encodes raw pixels.
	files    sample.Image
	movers   []sample.Value // Copies of the values that a transform moves, by field.

	picture picture
	entry   []byte
}

func (in *intake) example() []byte {
	example, _ := entrypoints.Detach(in.entry[pictureSize:])
	return example
}

// take gives the sample its full key, and composes the accents of a text label as sources do.
func (in *intake) take(f *format, s *sample.Sample) {
	if in.encoder == nil {
		in.encoder, in.movers = f.newEncoder(), make([]sample.Value, len(f.spec))
	}
	in.sample.Key, in.needsKey = append(append(in.sample.Key[:0], f.KeyPrefix...), s.Key...), len(s.Key) == 0
	in.sample.Values = append(in.sample.Values[:0], s.Values...)
	if text, ok := f.spec.Get(s, sample.Label).(*sample.Text); ok && text != nil {
		in.label.Value = norm.NFC.Append(in.label.Value[:0], text.Value...)
		in.replace(text, &in.label)
	}
}

func (in *intake) replace(old, next sample.Value) {
	if i := slices.Index(in.sample.Values, old); i >= 0 {
		in.sample.Values[i] = next
	}
}

// encode checks and transforms the sample, and makes its entry.
func (in *intake) encode() (err error) {
	if !utf8.Valid(in.sample.Key) {
		return errors.New("its key is not UTF-8")
	} else if err := in.checker.Check(in.spec, &in.sample); err != nil {
		return err
	}
	if in.pipeline == nil {
		err = in.encodePixels()
	} else {
		err = in.copyMovers()
	}
	if err != nil {
		return err
	}
	stored, err := in.transform(&in.sample)
	if err != nil {
		return err
	}
	in.picture = in.pictureOf(&in.sample, stored)
	in.entry = binary.LittleEndian.AppendUint64(in.entry[:0], in.picture[0])
	in.entry = binary.LittleEndian.AppendUint64(in.entry, in.picture[1])
	in.entry, err = in.appendRecord(in.entry, stored)
	in.entry = entrypoints.Attach(in.entry, in.entryPointsOf(stored))
	return err
}

// encodePixels replaces an image of raw pixels by its files, so that they are encoded once and in reused memory.
func (in *intake) encodePixels() (err error) {
	if image := sample.First[*sample.Image](&in.sample); image != nil && len(image.Pixels) > 0 {
		in.pixels.Pixels = image.Pixels
		in.files.Files, err = in.pixels.Encoded()
		in.replace(image, &in.files)
	}
	return err
}

// copyMovers replaces the values that a transform would move by copies, which it makes by storing and loading them.
func (in *intake) copyMovers() error {
	for i, value := range in.sample.Values {
		if _, moves := value.(sample.Mover); !moves {
			continue
		} else if in.movers[i] == nil {
			in.movers[i] = in.spec[i].New()
		}
		var view proto.View
		in.builder.Reset()
		if err := cmp.Or(value.Store(&in.spec[i], &in.builder), view.Parse(in.builder.Append(nil)), in.movers[i].Load(&in.spec[i], &view)); err != nil {
			return err
		}
		in.sample.Values[i] = in.movers[i]
	}
	return nil
}
