package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
)

// examiner checks the content of records, on one goroutine at a time.
type examiner struct {
	options  *Options
	required []requirement
	wanted   *clashes // Set in the second pass.

	shard   *account
	found   *findings
	place   record.Position
	view    proto.View
	spec    sample.Spec // The sample's spec, or nil if the sample could not be read.
	sample  sample.Sample
	image   sample.Image
	checker sample.Checker

	classes   []int64 // The sample's, to which noteClass appends.
	noteClass func(id *int64, name []byte)
}

func (e *examiner) run(in *account, records []fetch.Record, into *findings) {
	e.shard, e.found, e.checker.MaxPixels = in, into, e.options.MaxPixels
	if e.options.compares() && e.wanted == nil {
		into.Sightings, into.Census.Classes = make([]sighting, 0, len(records)), map[int64]int64{}
		e.noteClass = func(id *int64, _ []byte) { e.classes = append(e.classes, *id) }
	}
	for _, r := range records {
		switch err := e.parse(r); {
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
	readErr := e.readSample()
	for _, needed := range e.required {
		e.report(needed.check(&e.view))
	}
	if !e.options.compares() {
		return
	}
	e.found.Features.add(&e.view, e.place)
	if e.options.takesCensus() {
		e.count()
	}
	hashes := e.fingerprint()
	seen := sighting{Hashes: [parts]uint64{byImage: hashes[byImage].Lo, byGroup: hashes[byGroup].Lo}, Split: uint32(e.shard.split.Seed)}
	if e.options.Deep { // Rules look only for leaks.
		seen.Hashes[byKey], seen.Label = hashes[byKey].Lo, uint32(hashList(0, e.list(sample.Label)).Lo)
		e.report(readErr)
		e.checkSample()
	}
	e.found.Sightings = append(e.found.Sightings, seen)
}

func (e *examiner) checkSample() {
	if e.spec != nil {
		e.report(e.checker.Check(e.spec, &e.sample))
	}
	for i := range e.shard.split.reading.images {
		// The split's norm decides whether an image may be missing.
		if images := e.shard.split.reading.images[i : i+1]; e.image.Load(&images[0], &e.view) == nil {
			e.report(e.checker.Check(images, &sample.Sample{Values: []sample.Value{&e.image}}))
		}
	}
}

// compare is the second pass. It reports a record that breaks its split's norm, and notes one that may be a repeat.
func (e *examiner) compare() {
	if e.readSample() == nil { // Otherwise the first pass has reported it.
		e.shard.split.Norm.check(&e.view, e.report)
	}
	if hashes := e.fingerprint(); e.wanted.cover(hashes) {
		e.found.Suspects = append(e.found.Suspects, &suspect{
			Hashes: hashes, Place: e.problem(errSuspect), Split: e.shard.split.Name, Label: e.labelText(), Group: listText(e.list(sample.Group)),
			Blank: e.wanted[byImage][hashes[byImage].Lo] && overlap.Hasher{MaxPixels: e.checker.MaxPixels}.IsBlank(sample.First[*sample.Image](&e.sample)),
		})
	}
}

var (
	errSuspect    = errors.New("it may repeat another record")
	errNoFeatures = errors.New("not an Example: it has no features")
)

func (e *examiner) parse(r fetch.Record) error {
	e.place, e.sample.Key = r.Place, nil
	if err := e.view.Parse(r.Payload); err != nil {
		return err
	}
	// Any other message parses too, as fields that an Example lacks. An empty SequenceExample has four bytes.
	for range features(&e.view) {
		return nil
	}
	if len(r.Payload) > 4 {
		return errNoFeatures
	}
	return nil
}

// readSample reads the record's key and fields, apart from optional ones that it lacks.
func (e *examiner) readSample() error {
	mapping := e.shard.split.reading.mapping
	e.spec = nil
	if mapping == nil {
		e.sample.Key, _ = e.view.Get(cmp.Or(e.options.Schema.Key, "key")).Bytes()
		return nil
	}
	err := mapping.Read(&e.view, &e.sample)
	if err != nil && len(e.options.Optional) > 0 {
		all := mapping
		mapping = all.Select(func(f *sample.Field) bool {
			feature := all.Features(all.Spec.Index(f.Name))[0]
			return e.view.Get(feature).Kind() != proto.Missing || !slices.Contains(e.options.Optional, feature)
		})
		err = mapping.Read(&e.view, &e.sample)
	}
	if err == nil {
		e.spec = mapping.Spec
	}
	return err
}

func (e *examiner) report(cause error) {
	if cause != nil {
		e.found.Problems = append(e.found.Problems, e.problem(cause))
	}
}

func (e *examiner) problem(cause error) *problem.Error {
	const maxKey = 4096
	key := e.sample.Key[:min(len(e.sample.Key), maxKey)]
	return &problem.Error{File: e.shard.Path, Record: e.place.Record, Offset: e.place.Offset, Key: string(key), Err: cause}
}

// list returns the values of one of the sample's fields.
func (e *examiner) list(field string) sample.List {
	if i := e.spec.Index(field); i >= 0 {
		if flat, ok := e.sample.Values[i].(sample.Flat); ok {
			return flat.List()
		}
	}
	return sample.List{}
}

func (e *examiner) fingerprint() (hashes fingerprint) {
	own := e.shard.split
	if len(e.sample.Key) > 0 {
		hashes[byKey] = extend(xxh3.Uint128{Lo: own.Seed}, e.sample.Key)
	}
	if image := sample.First[*sample.Image](&e.sample); image != nil && e.spec != nil {
		hashes[byImage] = hashList(own.SetSeed, image.List())
		for _, pixels := range image.Pixels {
			hashes[byImage] = extend(hashes[byImage], pixels.Uint8)
		}
	}
	if group := e.list(sample.Group); len(group.Ints) > 0 || len(group.Bytes) > 0 && len(group.Bytes[0]) > 0 {
		hashes[byGroup] = hashList(own.SetSeed, group)
	}
	return hashes
}

func hashList(seed uint64, list sample.List) xxh3.Uint128 {
	hash := xxh3.Uint128{Lo: seed}
	for _, data := range list.Bytes {
		hash = extend(hash, data)
	}
	for _, n := range list.Ints {
		hash.Lo = mix.Pair(hash.Lo, uint64(n))
	}
	return hash
}

// labelText describes the sample's label for a message.
func (e *examiner) labelText() string {
	value := e.list(sample.Label)
	if value.Len() == 0 {
		return "no label"
	} else if len(value.Ints) != 1 {
		return "the label " + listText(value)
	}
	id, names := value.Ints[0], e.spec[e.spec.Index(sample.Label)].Classes
	if id < 0 || id >= int64(len(names)) {
		return fmt.Sprintf("class %d", id)
	}
	return fmt.Sprintf("class %d (%s)", id, names[id])
}

func listText(list sample.List) string {
	if len(list.Bytes) > 0 {
		return strings.Trim(fmt.Sprintf("%.100q", list.Bytes), "[]")
	}
	return strings.Trim(fmt.Sprint(list.Ints), "[]")
}
