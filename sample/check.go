package sample

import (
	"fmt"
	"image"
	"reflect"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
)

// Checker applies the one check that packing, verifying and loading share. The
// zero value is ready. It keeps memory between samples, so each goroutine needs its own.
type Checker struct {
	// MaxPixels bounds an image. Zero means 2^28.
	MaxPixels int
	// SkipPixels is for callers that decode the files anyway, and so find their damage.
	SkipPixels bool
	// DropOutlines is for callers that have no use for the outlines of objects: it removes them unchecked.
	DropOutlines bool
	// EntryPoints, if set, receives those of the sample's image if that is a JPEG file, for a writer to store.
	EntryPoints *[]byte

	image    *Image // Of the sample that is being checked.
	column   Field  // The column of objects that is being checked.
	decoder  codec.Decoder
	charsets map[charsetKey]*label.Charset
}

// charsetKey identifies the Charset slice of a field.
type charsetKey struct {
	first  *string
	length int
}

// Check returns the first fault of a sample. It also cuts boxes that overshoot the image
// by rounding, turns annotations upright, gives outlines their RLE and each text its ids.
func (c *Checker) Check(spec Spec, s *Sample) error {
	if err := spec.Match(s.Values); err != nil {
		return err
	}
	if c.image, c.decoder.MaxPixels = First[*Image](s), c.MaxPixels; c.EntryPoints != nil {
		*c.EntryPoints = (*c.EntryPoints)[:0]
	}
	for i, value := range s.Values {
		if err := value.Check(&spec[i], c); err != nil {
			return inField(&spec[i], err)
		}
	}
	return nil
}

// Match returns an error unless there is one value of the right kind for each field and column.
func (s Spec) Match(values []Value) error {
	if len(values) != len(s) {
		return fmt.Errorf("it has %s for %s", human.Count(len(values), "value"), human.Count(len(s), "field"))
	}
	for i, value := range values {
		if v := reflect.ValueOf(value); value == nil || v.Kind() == reflect.Pointer && v.IsNil() {
			return fmt.Errorf("field %q has no value", s[i].Name)
		} else if value.Kind() != s[i].Kind {
			return fmt.Errorf("field %q is of the kind %s, and was given %s", s[i].Name, s[i].Kind, value.Kind())
		} else if objects, ok := value.(*Objects); ok {
			if err := s[i].Columns.Match(objects.Columns); err != nil {
				return inField(&s[i], err)
			}
		}
	}
	return nil
}

// inField names the field of a fault, unless it is the usual image, label or boxes, whose messages say so already.
func inField(f *Field, err error) error {
	if f.Name == "image" || f.Name == Label || f.Name == Boxes {
		return err
	}
	return fmt.Errorf("field %q: %w", f.Name, err)
}

// ImageSize returns the upright size of the image that the sample's annotations lie on.
func (c *Checker) ImageSize() (image.Point, error) { return c.image.Size() }

func (c *Checker) checkFile(file []byte, of *Image) error {
	if c.SkipPixels {
		return nil
	} else if of != c.image {
		return c.decoder.Check(file)
	}
	return c.decoder.CheckAndRecord(file, c.EntryPoints)
}

// encoder returns what numbers a field's text, or nil.
func (c *Checker) encoder(f *Field) (label.Encoder, error) {
	if f.Encoder != nil || len(f.Charset) == 0 {
		return f.Encoder, nil
	}
	key := charsetKey{&f.Charset[0], len(f.Charset)}
	if c.charsets[key] == nil {
		charset, err := label.NewCharsetOf(f.Charset, label.Options{})
		if err != nil {
			return nil, fmt.Errorf("the data set's charset: %w", err)
		}
		if c.charsets == nil {
			c.charsets = map[charsetKey]*label.Charset{}
		}
		c.charsets[key] = charset
	}
	return c.charsets[key], nil
}
