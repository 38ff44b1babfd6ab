package check

import (
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// examiner is one core's memory for looking at records.
type examiner struct {
	options  *Options
	required []requirement
	wanted   *clashes // Set in the second pass.

	shard  *account
	found  *findings
	place  record.Position
	view   proto.View
	sample schema.Sample

	decoder codec.Decoder

	manifest *shard.Manifest
	charset  *label.Charset
	ids      []int32
}

func (e *examiner) run(in *account, records []fetch.Record, into *findings) {
	e.shard, e.found = in, into
	if e.options.Deep && e.wanted == nil {
		into.Sightings, into.Features.HasImages = make([]sighting, 0, len(records)), in.split.schema.Image != ""
	}
	for _, r := range records {
		switch err := e.parse(r.Place, r.Payload); {
		case e.wanted == nil && err != nil:
			e.report(err)
		case e.wanted == nil:
			e.examine()
		case err == nil:
			e.compare()
		}
	}
}

// examine is the first pass. It finds a record's own faults, and takes notes to compare records by.
func (e *examiner) examine() {
	sampleErr := e.readSample()
	for _, needed := range e.required {
		e.report(needed.check(&e.view))
	}
	if !e.options.Deep {
		return
	}
	e.found.Features.add(&e.view, e.place)
	hashes, label := e.fingerprint(), uint64(e.sample.Class)
	if e.sample.LabelKind == schema.Text {
		label = xxh3.Hash(e.sample.Text)
	}
	e.found.Sightings = append(e.found.Sightings, sighting{
		[parts]uint64{hashes[byKey].Lo, hashes[byImage].Lo, hashes[byGroup].Lo}, uint32(e.shard.split.Seed), uint32(label),
	})
	if e.report(sampleErr); sampleErr == nil {
		e.report(e.checkLabel())
		e.report(e.sample.CheckFrame())
		e.checkImages()
	}
}

// compare is the second pass. It reports a record that breaks its split's norm, and notes one that may be a repeat.
func (e *examiner) compare() {
	_ = e.readSample() // The first pass has reported it.
	e.shard.split.Norm.check(&e.view, e.report)
	if hashes := e.fingerprint(); e.wanted.cover(hashes) {
		e.found.Suspects = append(e.found.Suspects, &suspect{hashes, e.problem(errSuspect), e.shard.split.Name, e.labelText(), string(e.group())})
	}
}

var errSuspect = errors.New("it may repeat another record")

func (e *examiner) group() []byte {
	if e.shard.Manifest == nil || e.shard.Manifest.Features["group"] == "" {
		return nil
	}
	group, _ := e.view.Get("group").Bytes()
	return group
}

func (e *examiner) fingerprint() (hashes fingerprint) {
	own := e.shard.split
	if len(e.sample.Key) > 0 {
		hashes[byKey] = extend(xxh3.Uint128{Lo: own.Seed}, e.sample.Key)
	}
	for _, image := range e.sample.Images {
		hashes[byImage].Lo ^= own.SetSeed
		hashes[byImage] = extend(hashes[byImage], image)
	}
	if group := e.group(); len(group) > 0 {
		hashes[byGroup] = extend(xxh3.Uint128{Lo: own.SetSeed}, group)
	}
	return hashes
}

var errNoFeatures = errors.New("not an Example: it has no features")

func (e *examiner) parse(place record.Position, payload []byte) error {
	e.place, e.sample.Key = place, nil
	if err := e.view.Parse(payload); err != nil {
		return err
	}
	// Any other message parses too, as fields that an Example lacks. An empty SequenceExample has four bytes.
	for range features(&e.view) {
		return nil
	}
	if len(payload) > 4 {
		return errNoFeatures
	}
	return nil
}

// readSample leaves a missing image to the check of features.
func (e *examiner) readSample() error {
	names := e.shard.split.schema
	if err := names.Read(&e.view, &e.sample); err != nil && names.Image != "" && e.view.Get(names.Image).Kind() != proto.Missing {
		return err
	}
	return nil
}

func (e *examiner) report(cause error) {
	if cause != nil {
		e.found.Problems = append(e.found.Problems, e.problem(cause))
	}
}

func (e *examiner) problem(cause error) *problem.Error {
	const maxKey = 4096
	key := e.sample.Key
	return &problem.Error{File: e.shard.Path, Record: e.place.Record, Offset: e.place.Offset, Key: string(key[:min(len(key), maxKey)]), Err: cause}
}

func (e *examiner) checkImages() {
	if e.shard.split.schema.Raw != (schema.Raw{}) {
		return // Reading an array has checked it.
	}
	e.decoder.MaxPixels = e.options.MaxPixels
	for _, images := range [][][]byte{e.sample.Images, e.sample.Masks} {
		for _, image := range images {
			e.report(e.decoder.Check(image))
		}
	}
}

func (e *examiner) checkLabel() (err error) {
	manifest := e.shard.Manifest
	switch e.sample.LabelKind {
	case schema.Class:
		if manifest == nil || len(manifest.Classes) == 0 || manifest.TFDS && e.sample.Class == -1 { // TFDS's mark for no label.
			return nil
		}
		return e.sample.CheckClass(e.shard.split.schema.ShiftNames(manifest.Classes))
	case schema.Text:
		charset, err := e.charsetOf(manifest)
		if charset != nil {
			e.ids, err = charset.Append(e.ids[:0], e.sample.Text)
		}
		return err
	default:
		return nil
	}
}

// charsetOf returns nil where nothing says which characters labels may have.
func (e *examiner) charsetOf(manifest *shard.Manifest) (_ *label.Charset, err error) {
	if e.options.Charset != nil || manifest == nil || len(manifest.Charset) == 0 {
		return e.options.Charset, nil
	}
	if e.manifest != manifest {
		if e.charset, err = label.NewCharsetOf(manifest.Charset, label.Options{}); err != nil {
			return nil, fmt.Errorf("the manifest's charset: %w", err)
		}
		e.manifest = manifest
	}
	return e.charset, nil
}

func (e *examiner) labelText() string {
	manifest := e.shard.Manifest
	switch {
	case e.sample.LabelKind == schema.Text:
		return fmt.Sprintf("the label %.100q", e.sample.Text)
	case e.sample.LabelKind != schema.Class:
		return "no label"
	case manifest != nil && e.options.Schema.ClassOffset == 0 && e.sample.CheckClass(manifest.Classes) == nil:
		return fmt.Sprintf("class %d (%s)", e.sample.Class, manifest.Classes[e.sample.Class])
	default:
		return fmt.Sprintf("class %d", e.sample.Class)
	}
}
