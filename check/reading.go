package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// reading says how a split's records are turned into samples.
type reading struct {
	// mapping is nil where no record showed one. Records are then checked only as Examples.
	mapping *schema.Mapping
	// images are the features that hold images, where the mapping could not choose one of them.
	images sample.Spec
	// counted is the field whose classes a census counts. It has no name if there is none.
	counted sample.Field
}

// newReading returns the reading that a split's first record calls for, as the loader would choose it.
func (o *Options) newReading(manifest *shard.Manifest, first []byte) (r reading, _ error) {
	var example proto.View
	if example.Parse(first) != nil {
		return r, nil // The pass reports it.
	}
	described := &cmp.Or(manifest, new(shard.Manifest)).Description
	mapping, err := o.Schema.OpenWithAnyLabel(described, &example)
	if err != nil {
		return r, err
	}
	r.mapping = mapping.Select(func(f *sample.Field) bool {
		if f.Name == sample.Label && o.Charset != nil {
			f.Encoder = o.Charset
		}
		return true
	})
	if i := countedField(r.mapping.Spec); i >= 0 {
		r.counted = r.mapping.Spec[i]
	}
	for name, value := range example.All() {
		file, _ := value.Bytes()
		if mapping.NeedImage() == nil || len(described.Features) > 0 {
			break
		} else if _, err := codec.ReadHeader(file); err == nil {
			r.images = append(r.images, sample.Field{Name: string(name), Kind: "image"})
		}
	}
	return r, nil
}

func (r *reading) hasImages() bool {
	return len(r.images) > 0 || r.mapping != nil && r.mapping.NeedImage() == nil
}

// covers reports whether a feature is part of a field, whose own check decides if it may be missing.
func (r *reading) covers(feature string) bool {
	for i := 0; r.mapping != nil && i < len(r.mapping.Spec); i++ {
		if slices.Contains(r.mapping.Features(i), feature) {
			return true
		}
	}
	return false
}

// chooseReading sets a split's reading from a shard's first record that has an image, among the first few, or else from the first.
func (v *verifier) chooseReading(ctx context.Context, a *account) (fault error) {
	const tries = 8
	s := a.split
	err := fetch.Until(ctx, a.Shard, func(r fetch.Record) bool {
		if tried, err := v.newReading(a.Manifest, r.Payload); r.Damage == nil && (s.reading.mapping == nil || tried.hasImages()) {
			s.First, s.reading, fault = append([]byte{}, r.Payload...), tried, err
		}
		return s.reading.hasImages() || r.Place.Record+1 == tries
	})
	if problem.KindOf(err) == problem.IO && a.Readable() { // The pass reports any other.
		return err
	} else if fault != nil {
		return problem.InFile(a.Path, fault)
	}
	return nil
}
