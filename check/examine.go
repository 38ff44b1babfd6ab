package check

import (
	"errors"
	"fmt"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// examiner is one core's memory for looking at records.
type examiner struct {
	*contentCheck
	chunk  *chunk
	place  record.Position
	view   proto.View
	sample schema.Sample

	decoder codec.Decoder

	manifest *shard.Manifest
	charset  *label.Charset
	ids      []int32
}

// examine is the first pass. It finds each record's own faults, and takes notes to compare records by.
func (e *examiner) examine(c *chunk) {
	e.chunk = c
	for place, payload := range c.all() {
		if err := e.parse(place, payload); err != nil {
			e.report(err)
			continue
		}
		sampleErr := e.readSample()
		for _, needed := range e.required {
			e.report(needed.check(&e.view))
		}
		if !e.Deep {
			continue
		}
		c.features.add(&e.view, c.shard, place)
		c.sightings = append(c.sightings, e.sight())
		if e.report(sampleErr); sampleErr == nil {
			e.report(e.checkLabel())
			e.report(e.sample.CheckFrame())
			e.checkImages()
		}
	}
}

// compare is the second pass. It finds the records that break their group's norm, and those that may be repeats.
func (e *examiner) compare(c *chunk) {
	e.chunk = c
	for place, payload := range c.all() {
		if e.parse(place, payload) != nil {
			continue
		}
		_ = e.readSample() // The first pass has reported it.
		e.groups[c.shard].norm.check(&e.view, e.report)
		if seen := e.sight(); e.repeats.suspects(seen) {
			seen.details = &details{place: e.problem(place, e.sample.Key, nil), split: e.groups[c.shard].split, label: e.labelText()}
			c.sightings = append(c.sightings, seen)
		}
	}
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
	names := e.chunk.schema
	if err := names.Read(&e.view, &e.sample); err != nil && names.Image != "" && e.view.Get(names.Image).Kind() != proto.Missing {
		return err
	}
	return nil
}

func (e *examiner) report(cause error) {
	if cause != nil {
		e.chunk.problems = append(e.chunk.problems, e.problem(e.place, e.sample.Key, cause))
	}
}

func (e *examiner) problem(place record.Position, key []byte, cause error) *problem.Error {
	const maxKey = 4096
	path := e.shards[e.chunk.shard].Path
	return &problem.Error{File: path, Record: place.Record, Offset: place.Offset, Key: string(key[:min(len(key), maxKey)]), Err: cause}
}

func (e *examiner) checkImages() {
	if e.chunk.schema.Raw != (schema.Raw{}) {
		return // Reading an array has checked it.
	}
	e.decoder.MaxPixels = e.MaxPixels
	for _, images := range [][][]byte{e.sample.Images, e.sample.Masks} {
		for _, image := range images {
			e.report(e.decoder.Check(image))
		}
	}
}

func (e *examiner) checkLabel() (err error) {
	manifest := e.shards[e.chunk.shard].Manifest
	switch e.sample.LabelKind {
	case schema.Class:
		if manifest == nil || len(manifest.Classes) == 0 || manifest.TFDS && e.sample.Class == -1 { // TFDS's mark for no label.
			return nil
		}
		return e.sample.CheckClass(e.chunk.schema.ShiftNames(manifest.Classes))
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
	if e.Charset != nil || manifest == nil || len(manifest.Charset) == 0 {
		return e.Charset, nil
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
	manifest := e.shards[e.chunk.shard].Manifest
	switch {
	case e.sample.LabelKind == schema.Text:
		return fmt.Sprintf("the label %.100q", e.sample.Text)
	case e.sample.LabelKind != schema.Class:
		return "no label"
	case manifest != nil && e.Schema.ClassOffset == 0 && e.sample.CheckClass(manifest.Classes) == nil:
		return fmt.Sprintf("class %d (%s)", e.sample.Class, manifest.Classes[e.sample.Class])
	default:
		return fmt.Sprintf("class %d", e.sample.Class)
	}
}
