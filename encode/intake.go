package encode

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// An entry of a queue is a sample's picture, in pictureSize bytes, and then its Example with the entry points attached.
const pictureSize = 2*8 + 1

func appendPicture(entry []byte, p overlap.Picture) []byte {
	entry = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(entry, p.Original), p.Stored)
	if p.Blank {
		return append(entry, 1)
	}
	return append(entry, 0)
}

func pictureIn(entry []byte) overlap.Picture {
	return overlap.Picture{Original: binary.LittleEndian.Uint64(entry), Stored: binary.LittleEndian.Uint64(entry[8:]), Blank: entry[16] == 1}
}

// intake is the memory of one call of Writer.Add. It encodes the caller's sample without changing it.
type intake struct {
	*encoder
	sample   sample.Sample // It shares the caller's values, except those that need to change.
	needsKey bool
	label    sample.Text
	movers   []sample.Value // Copies of the values that a transform moves, by field.

	picture overlap.Picture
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

// encode checks and transforms the sample, and makes its entry. Seen reports whether a picture's hash may have come before.
func (in *intake) encode(seen func(hash uint64) bool) (err error) {
	if !utf8.Valid(in.sample.Key) {
		return errors.New("its key is not UTF-8")
	} else if err := in.checker.Check(in.spec, &in.sample); err != nil {
		return err
	}
	if in.pipeline != nil {
		if err := in.copyMovers(); err != nil {
			return err
		}
	}
	stored, err := in.transform(&in.sample)
	if err != nil {
		return err
	}
	in.picture, _ = in.hasher().Picture(&in.sample, stored, seen)
	in.entry, err = in.appendRecord(appendPicture(in.entry[:0], in.picture), stored)
	in.entry = entrypoints.Attach(in.entry, in.entryPointsOf(stored))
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
