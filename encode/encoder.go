package encode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

// format says how samples become records. All encoders share it, and it does not change.
type format struct {
	Options
	spec     sample.Spec // What samples are checked against.
	mapping  *schema.Mapping
	own      *schema.Mapping // The same under tfshard's own names.
	pipeline *transform.Plan // Nil where files are stored as they are.
}

func newFormat(options Options, spec sample.Spec) (_ *format, err error) {
	f := &format{Options: options, spec: spec.Clone()}
	if options.Charset != nil {
		text := textLabel(f.spec)
		if text == nil {
			return nil, problem.Optionf("a charset is for text labels, and these are not: add {source.Options.LabelKind=text}")
		}
		text.Encoder = options.Charset
	}
	if f.own, err = schema.Own.For(spec); err != nil {
		return nil, err
	}
	if f.mapping, err = options.Schema.For(spec); err != nil || len(options.Transform) == 0 {
		return f, err
	} else if f.mapping.NeedImage() != nil {
		return nil, problem.Optionf("{Options.Transform} is for images, and these samples have none")
	}
	f.Decoding.Boxes, f.Decoding.Stored = true, true
	if f.pipeline, err = transform.Compile(f.Transform, f.Decoding); err == nil {
		err = cmp.Or(f.pipeline.Storable(), f.pipeline.CheckFields(spec))
	}
	if err != nil {
		return nil, problem.Optionf("{Options.Transform}: %w", err)
	}
	return f, nil
}

// textLabel returns the spec's label if that is a text, and otherwise nil.
func textLabel(spec sample.Spec) *sample.Field {
	if schema.KindOfLabel(spec) != schema.Text {
		return nil
	}
	return &spec[spec.Index(sample.Label)]
}

// describe returns a manifest with no splits.
func (f *format) describe() *shard.Manifest {
	manifest := &shard.Manifest{Description: f.mapping.Describe()}
	manifest.Transform = f.Transform.String()
	return manifest
}

// describeAfter is describe for images that have been through the stored steps already.
func (f *format) describeAfter(stored string) (*shard.Manifest, error) {
	manifest := f.describe()
	manifest.Transform = strings.Trim(stored+","+manifest.Transform, ",")
	if f.pipeline == nil {
		return manifest, nil
	}
	return manifest, f.pipeline.CheckAfter(stored)
}

// encoder turns samples into records on one goroutine.
type encoder struct {
	*format
	checker sample.Checker
	builder proto.Builder
	checked []byte // The entry points of the image that was checked.
	finder  entrypoints.Finder

	worker *transform.Worker
	job    transform.Job
	codec  codec.Encoder
	pixels sample.Image  // Encodes raw pixels in reused memory, and leaves the sample's own image as it is.
	image  sample.Image  // The files that are stored in place of a sample's own image.
	stored sample.Sample // The sample with that image.
}

func (f *format) newEncoder() *encoder {
	// A transform decodes the whole file, and so finds its damage.
	e := &encoder{format: f, checker: sample.Checker{MaxPixels: f.Decoding.MaxPixels, SkipPixels: f.pipeline != nil}}
	e.checker.EntryPoints = &e.checked
	return e
}

// entryPointsOf returns those of a sample as it is stored. It must be the last that was checked.
func (e *encoder) entryPointsOf(stored *sample.Sample) []byte {
	if image := sample.First[*sample.Image](stored); image.Slices() != 1 || len(image.Files) == 0 {
		return nil
	} else if e.pipeline != nil {
		return e.finder.InImage(image.Files[0])
	}
	return e.checked
}

// transform moves a checked sample's annotations in place, and returns a sample that has them with the
// finished image, as files. If nothing changes, it returns s.
func (e *encoder) transform(s *sample.Sample) (_ *sample.Sample, err error) {
	original := sample.First[*sample.Image](s)
	if e.pipeline == nil && (original == nil || len(original.Pixels) == 0) {
		return s, nil
	} else if e.pipeline == nil {
		e.pixels.Pixels = original.Pixels
		e.image.Files, err = e.pixels.Encoded()
		return e.withImage(s, original), err
	}
	if e.worker == nil {
		e.worker = e.pipeline.NewWorker()
	}
	e.job.Sample, e.job.Seed = s, mix.Pair(e.Seed, xxh3.Hash(s.Key))
	if err := e.worker.Image(&e.job); err != nil {
		return nil, err
	}
	files := slices.Grow(e.image.Files[:0], len(e.job.Images))[:len(e.job.Images)]
	var header codec.Header // Raw pixels have none.
	for i, rest := 0, original.Files; i < len(files); i++ {
		if header.Frames--; header.Frames <= 0 && len(rest) > 0 { // A file gives a slice for each frame.
			header, _ = codec.ReadHeader(rest[0])
			rest = rest[1:]
		}
		files[i] = files[i][:0]
		if e.job.Images[i].Width == 0 { // A blank slice stays blank.
			continue
		}
		if files[i], err = e.codec.AppendLike(files[i], &e.job.Images[i], header, e.Quality); err != nil {
			return nil, err
		}
	}
	e.image.Files = files
	return e.withImage(s, original), nil
}

// withImage returns a sample that has the encoder's image in place of the original.
func (e *encoder) withImage(s *sample.Sample, original *sample.Image) *sample.Sample {
	e.stored.Key, e.stored.Values = s.Key, append(e.stored.Values[:0], s.Values...)
	e.stored.Values[slices.Index(s.Values, sample.Value(original))] = &e.image
	return &e.stored
}

// appendRecord appends the Example of a sample.
func (e *encoder) appendRecord(dst []byte, s *sample.Sample) ([]byte, error) {
	e.builder.Reset()
	if err := e.mapping.Write(&e.builder, s); err != nil {
		return dst, err
	}
	longer := e.builder.Append(dst)
	if size := int64(len(longer) - len(dst)); size > e.MaxRecordSize {
		return dst, fmt.Errorf("its record has %s, and the limit is %s", human.Count(size, "byte"), human.Number(e.MaxRecordSize))
	}
	return longer, nil
}

func (f *format) hasher() overlap.Hasher {
	return overlap.Hasher{Spec: f.spec, MaxPixels: f.Decoding.MaxPixels}
}
