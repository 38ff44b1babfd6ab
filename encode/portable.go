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

// foreignImages lists the keys of stored samples whose images TensorFlow cannot decode, by the kind of file.
type foreignImages map[string][]string

func (f *foreignImages) add(kind string, keys ...string) {
	if *f == nil {
		*f = foreignImages{}
	}
	(*f)[kind] = append((*f)[kind], keys...)
}

func (f *foreignImages) merge(other foreignImages) {
	for kind, keys := range other {
		f.add(kind, keys...)
	}
}

// note adds a sample if any of its slices is foreign.
func (f *foreignImages) note(key string, s *sample.Sample) {
	if image, kind := sample.First[*sample.Image](s), ""; image != nil {
		for _, file := range image.Files {
			kind = cmp.Or(kind, codec.ForeignToTensorFlow(file))
		}
		if kind != "" {
			f.add(kind, key)
		}
	}
}

func (f foreignImages) warnings(folder string) (warnings problem.List) {
	for _, kind := range slices.Sorted(maps.Keys(f)) {
		warnings = append(warnings, problem.InFilef(folder, "TensorFlow cannot decode its %s (%s); tfshard can, and {Options.Transform=rgb} would store 8-bit PNG",
			human.Count(len(f[kind]), kind+" image"), human.List(slices.Sorted(slices.Values(f[kind])))))
	}
	return warnings
}
