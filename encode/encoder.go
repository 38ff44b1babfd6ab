package encode

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// format says how samples become records. It is shared by all encoders, and never changes.
type format struct {
	Options
	names     schema.Schema
	pipeline  *transform.Plan // Nil where files are stored as they are.
	notImages bool
}

func newFormat(options Options, listing *source.Listing) (_ *format, err error) {
	f := &format{Options: options, notImages: listing.NotImages}
	if options.Charset != nil && listing.LabelKind != schema.Text {
		return nil, problem.Optionf("a charset is for text labels, and these are not: add {source.Options.LabelKind=text}")
	} else if f.names, err = namesFor(options.Schema, listing); err != nil || len(options.Transform) == 0 {
		return f, err
	} else if listing.NotImages {
		return nil, problem.Optionf("{Options.Transform} is for images, and these samples have none")
	}
	f.Decoding.Boxes = true
	if f.pipeline, err = transform.Compile(f.Transform, f.Decoding); err == nil {
		err = f.pipeline.Storable()
	}
	if err != nil {
		return nil, problem.Optionf("{Options.Transform}: %w", err)
	}
	return f, nil
}

// encoder turns samples into records on one goroutine.
type encoder struct {
	*format
	ids     []int32
	decoder codec.Decoder
	builder proto.Builder

	pixels *transform.Worker
	job    transform.Job
	files  codec.Encoder
	stored []byte // The transformed images.
}

func (f *format) newEncoder() *encoder {
	return &encoder{format: f, decoder: codec.Decoder{MaxPixels: f.Decoding.MaxPixels}}
}

// prepare checks a sample, and leaves it as it is to be stored.
func (e *encoder) prepare(s *source.Loaded) (err error) {
	if e.Charset != nil {
		if e.ids, err = e.Charset.Append(e.ids[:0], s.Text); err != nil {
			return err
		}
	}
	if e.pipeline != nil {
		return e.transform(s)
	}
	for i := 0; i < len(s.Images) && !e.notImages; i++ {
		if err := e.decoder.Check(s.Images[i]); err != nil {
			return s.InImage(i, err)
		}
	}
	return nil
}

// appendRecord appends the record of a prepared sample.
func (e *encoder) appendRecord(dst []byte, s *source.Loaded) ([]byte, error) {
	if err := e.names.Check(&s.Sample); err != nil {
		return dst, err
	}
	longer := e.appendExample(dst, s)
	if size := int64(len(longer) - len(dst)); size > e.MaxRecordSize {
		return dst, fmt.Errorf("its record has %s, and the limit is %s", human.Count(size, "byte"), human.Number(e.MaxRecordSize))
	}
	return longer, nil
}

func (e *encoder) appendExample(dst []byte, s *source.Loaded) []byte {
	e.builder.Reset()
	s.ClassName = s.Text // A source gives a class's name as the text.
	s.Write(&e.builder, e.names)
	return e.builder.Append(dst)
}

// hashPicture identifies a sample's image files. It is never 0.
func hashPicture(files [][]byte) (hash uint64) {
	for _, file := range files {
		hash = mix.Pair(hash, xxh3.Hash(file))
	}
	return max(hash, 1)
}
