package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/tfshard/tfshard/decode/internal/where"
	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// findings is what sampling needs to know of each record, by its number.
type findings struct {
	left    []bool    // It is left out, because it fails the condition or is bad.
	classes []int32   // Nil unless classes are balanced, and each record has one.
	several [][]int32 // Takes the place of classes where a record may have any number.
	weights []float32 // Nil unless there are weights.
	bad     problem.List
}

// scanner reads the fields that sampling depends on from every record, and decodes no image.
type scanner struct {
	findings
	options   *Options
	input     input
	starts    []int64
	spec      sample.Spec
	condition *where.Condition // Nil if there is none.
	names     []string         // The condition's fields, then the classes for balance, then the weights.
	parsed    atomic.Bool      // Whether some record could be read.
	seen      []atomic.Bool    // Whether some record has the field of each name.
}

func scan(ctx context.Context, data dataset, starts []int64, known *fields, o *Options) (_ *findings, err error) {
	s, total := &scanner{options: o, input: data.input, starts: starts, spec: known.all}, starts[len(starts)-1]
	s.left = make([]bool, total)
	if o.Where != "" {
		if s.condition, err = where.Parse(o.Where, known.classesOf); err != nil {
			return nil, problem.Optionf("the condition of {Options.Where}: %w", err)
		}
		s.names = slices.Clone(s.condition.Fields)
	}
	if o.Balance {
		if err := s.findClasses(); err != nil {
			return nil, err
		}
	}
	if o.Weights != "" {
		s.names, s.weights = append(s.names, o.Weights), make([]float32, total)
	}
	if len(s.names) == 0 {
		return &s.findings, nil
	}
	for _, name := range s.names {
		if listed := !data.hasShards() || len(data.description.Features) > 0; listed && data.description.Features[name] == "" && !s.offers(name) {
			return nil, s.unknown(name)
		}
	}
	workers := o.Workers
	if data.remoteBytes > 0 {
		workers = max(workers, interleaved)
	}
	if err = s.run(ctx, workers); err == nil && s.several != nil && !slices.ContainsFunc(s.several, func(ids []int32) bool { return ids != nil }) {
		err = problem.Optionf("{Options.Balance} needs classes, and none of the chosen samples has one")
	}
	return &s.findings, err
}

// findClasses chooses the field to balance: the label if it is a class, or else the first field that has a list of classes.
func (s *scanner) findClasses() error {
	if i := s.spec.Index(sample.Label); s.spec == nil || i >= 0 && is[*sample.Class](&s.spec[i]) {
		s.names, s.classes = append(s.names, sample.Label), make([]int32, len(s.left))
		return nil
	}
	for _, field := range s.spec {
		if is[*sample.Classes](&field) || is[*sample.Objects](&field) {
			s.names, s.several = append(s.names, field.Name), make([][]int32, len(s.left))
			return nil
		}
	}
	return problem.Optionf("{Options.Balance} needs a class label, a column of classes or boxes, and the samples have %s: "+
		"make the label a class with {source.Options.LabelKind=class}, or use {Options.Weights}", human.List(fieldNames(s.spec)))
}

// offers reports whether samples of the spec have something of that name.
func (s *scanner) offers(name string) bool {
	for field := range s.spec.All() {
		if field.Name == name || field.ClassFeature() == name {
			return true
		}
	}
	return name == "key" || name == "width" || name == "height"
}

func (s *scanner) unknown(name string) error {
	if s.spec == nil {
		return problem.Optionf("no record has the feature %q", name)
	}
	return problem.Optionf("no sample has the field %q; they have key, %s", name, human.List(fieldNames(s.spec)))
}

func (s *scanner) run(ctx context.Context, workers int) error {
	spans, err := s.spans(ctx, workers)
	if err != nil {
		return err
	}
	s.seen = make([]atomic.Bool, len(s.names))
	bad := make([]problem.List, len(spans))
	err = pool.Each(ctx, workers, len(spans), func(ctx context.Context, _, i int) error {
		r, values := s.input.newReader(), make([]fieldValues, len(s.names))
		defer r.close()
		lists := make([]where.Values, len(s.names))
		return s.walk(ctx, spans[i], r, func(it *item) error {
			n := s.starts[it.shard] + it.Place.Record
			whole, example, fault := r.parse(it)
			if fault == nil && !s.parsed.Load() {
				s.parsed.Store(true)
			}
			for j := 0; j < len(s.names) && fault == nil; j++ {
				var found bool
				if found, fault = values[j].read(s.names[j], s.spec, whole, example); found && !s.seen[j].Load() {
					s.seen[j].Store(true)
				}
				lists[j] = values[j].Values
			}
			if fault == nil {
				fault = s.note(n, lists)
			}
			if fault == nil || problem.KindOf(fault) == problem.Usage {
				return fault
			}
			failure := s.input.problem(it, fault)
			if len(whole.Key) > 0 {
				failure.Key = string(whole.Key)
			}
			if s.left[n], bad[i] = true, append(bad[i], failure); !s.options.SkipBad {
				return failure
			}
			return nil
		})
	})
	s.bad = slices.Concat(bad...)
	for i := 0; i < len(s.names) && err == nil && s.parsed.Load(); i++ {
		if !s.seen[i].Load() {
			err = s.unknown(s.names[i])
		}
	}
	return err
}

// spans cuts the input into several runs for each worker. A shard that is compressed as one stream stays whole.
func (s *scanner) spans(ctx context.Context, workers int) (spans []order.Span, err error) {
	const least = 256
	for i := range len(s.starts) - 1 {
		count, size := s.starts[i+1]-s.starts[i], max(int64(len(s.left)/(8*workers)), least)
		if from := s.input.shardAt(i); from != nil && count > size {
			if seekable, err := from.Seekable(ctx); err != nil {
				return nil, err
			} else if !seekable {
				size = count
			}
		}
		for from := int64(0); from < count; from += size {
			spans = append(spans, order.Span{Shard: i, From: from, To: min(from+size, count)})
		}
	}
	return spans, nil
}

// walk loads each record of a span.
func (s *scanner) walk(ctx context.Context, span order.Span, r reader, visit func(*item) error) (err error) {
	it := &item{shard: int32(span.Shard), loaded: true}
	if from := s.input.shardAt(span.Shard); from != nil {
		return fetch.Span{Shard: from, From: span.From, To: span.To, Tolerant: true}.Walk(ctx, func(record fetch.Record) error {
			it.Record = record
			return visit(it)
		})
	}
	it.labelOnly = !slices.ContainsFunc(s.names, func(name string) bool { return name != sample.Label && name != "key" })
	for n := span.From; n < span.To && err == nil; n++ {
		it.setNumber(span.Shard, n)
		if err = cmp.Or(ctx.Err(), r.fetch(ctx, it)); err == nil {
			err = visit(it)
		}
		r.release(it)
	}
	return err
}

// note sets the findings of record n from the values of each name.
func (s *scanner) note(n int64, fields []where.Values) error {
	if s.condition != nil {
		holds, err := s.condition.Holds(fields)
		if err != nil {
			return problem.Optionf("the condition of {Options.Where}: %w", err)
		} else if s.left[n], fields = !holds, fields[len(s.condition.Fields):]; !holds {
			return nil
		}
	}
	if s.classes != nil {
		if len(fields[0].Ints) != 1 {
			return errors.New("it has no class, which balancing needs")
		}
		s.classes[n] = int32(fields[0].Ints[0])
	} else if s.several != nil {
		slices.Sort(fields[0].Ints)
		for _, class := range slices.Compact(fields[0].Ints) {
			s.several[n] = append(s.several[n], int32(class))
		}
	}
	if s.weights == nil {
		return nil
	}
	switch weight := fields[len(fields)-1]; {
	case len(weight.Floats) == 1:
		s.weights[n] = weight.Floats[0]
	case len(weight.Ints) == 1:
		s.weights[n] = float32(weight.Ints[0])
	default:
		return fmt.Errorf("its weight, the field %q, is missing or is not one number", s.options.Weights)
	}
	if weight := s.weights[n]; !(weight >= 0 && weight <= math.MaxFloat32) {
		return fmt.Errorf("its weight is %v, and must be a finite number from 0", weight)
	}
	return nil
}

// fieldValues is one field of one sample after another, in memory of its own.
type fieldValues struct{ where.Values }

// read finds a name among the sample's fields, else among its record's features, and else as a side of its image.
func (v *fieldValues) read(name string, spec sample.Spec, s *sample.Sample, example *proto.View) (found bool, err error) {
	v.Bytes, v.Floats, v.Ints = v.Bytes[:0], v.Floats[:0], v.Ints[:0]
	for field, value := range spec.With(s) {
		if value != nil && (field.Name == name || field.ClassFeature() == name) && v.take(value) {
			return true, nil
		}
	}
	var feature proto.Value
	if example != nil {
		feature = example.Get(name)
	}
	switch picture := sample.First[*sample.Image](s); {
	case name == "key":
		v.Bytes, v.Length = append(v.Bytes, s.Key), utf8.RuneCount(s.Key)
		return true, nil
	case feature.Kind() == proto.Missing && picture != nil && (name == "width" || name == "height"):
		size, err := picture.Size()
		if v.Ints, v.Length = append(v.Ints, int64(size.X)), 1; name == "height" {
			v.Ints[0] = int64(size.Y)
		}
		return true, err
	}
	v.Bytes, v.Floats, v.Ints, v.Length = feature.AppendBytes(v.Bytes), feature.AppendFloats(v.Floats), feature.AppendInts(v.Ints), feature.Len()
	return feature.Kind() != proto.Missing, nil
}

// take reads a value that holds classes or is a list, and reports whether it was one.
func (v *fieldValues) take(value sample.Value) bool {
	switch value := value.(type) {
	case *sample.Class:
		if v.Ints = append(v.Ints, value.List().Ints...); len(value.Name) > 0 {
			v.Bytes = append(v.Bytes, value.Name)
		}
		v.Length = len(v.Ints)
	case *sample.Objects:
		v.Ints, v.Bytes, v.Length = append(v.Ints, value.Classes.IDs...), append(v.Bytes, value.Classes.Names...), len(value.Boxes)
	case *sample.Text:
		v.Bytes, v.Length = append(v.Bytes, value.Value), utf8.RuneCount(value.Value)
	case sample.Flat:
		list := value.List()
		v.Bytes, v.Floats, v.Ints, v.Length = append(v.Bytes, list.Bytes...), append(v.Floats, list.Floats...), append(v.Ints, list.Ints...), list.Len()
	default:
		return false
	}
	return true
}

// classesOf returns the class names by id of a field or a feature, if it has any.
func (f *fields) classesOf(name string) []string {
	if i := f.all.Index(name); i >= 0 {
		name = f.all[i].ClassFeature()
	}
	return f.classes[name]
}
