package encode

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// foreignImages counts the stored samples whose images TensorFlow cannot decode, by the kind of file.
type foreignImages map[string]foreignKind

type foreignKind struct {
	Count int
	Keys  []string // The lowest few.
}

func (f *foreignImages) add(kind string, count int, keys ...string) {
	if *f == nil {
		*f = foreignImages{}
	}
	some := (*f)[kind]
	some.Keys = append(some.Keys, keys...)
	slices.Sort(some.Keys)
	(*f)[kind] = foreignKind{some.Count + count, some.Keys[:min(len(some.Keys), human.Listed)]}
}

func (f *foreignImages) merge(other foreignImages) {
	for kind, some := range other {
		f.add(kind, some.Count, some.Keys...)
	}
}

// note adds a sample if any of its slices is foreign.
func (f *foreignImages) note(key string, s *sample.Sample) {
	if image, kind := sample.First[*sample.Image](s), ""; image != nil {
		for _, file := range image.Files {
			kind = cmp.Or(kind, codec.ForeignToTensorFlow(file))
		}
		if kind != "" {
			f.add(kind, 1, key)
		}
	}
}

func (f *foreignImages) warnings(folder string) (warnings problem.List) {
	for _, kind := range slices.Sorted(maps.Keys(*f)) {
		some := (*f)[kind]
		warnings = append(warnings, problem.InFilef(folder, "TensorFlow cannot decode its %s (%s); tfshard can, and {Options.Transform=rgb} would store 8-bit PNG",
			human.Count(some.Count, kind+" image"), human.ListOf(some.Keys, some.Count)))
	}
	return warnings
}
