package audit

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/likeness"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// errNoWindow replaces the decoder's advice to add a step, since an audit has no transform.
var errNoWindow = errors.New("the file does not say which values are black and white: pack a copy with the step window=CENTRE:WIDTH, and audit that")

// note is what is measured of one sample, to be judged once it is known what is usual.
type note struct {
	Key, Split, Label string
	Place             place
	Width, Height     int
	Blank             bool
	Highlight         int     // The level of the brightest parts.
	Sharpness         float64 // See sharpness.
	HasText           bool
	Boxes             []float32 // The side of a square with each box's area, as a share of the picture's.
}

func (n *note) sample() Sample {
	return Sample{Key: n.Key, Split: n.Split, Label: n.Label, Width: n.Width, Height: n.Height, place: n.Place}
}

func (n *note) textLength() float64 { return float64(utf8.RuneCountInString(n.Label)) }

// elongation is the longer side over the shorter.
func (n *note) elongation() float64 {
	return float64(max(n.Width, n.Height)) / float64(min(n.Width, n.Height))
}

// sighting is all that is taken from one sample.
type sighting struct {
	fault   *problem.Error // If it is set, nothing else is.
	spec    sample.Spec
	note    note
	print   likeness.Print
	pixels  moments
	classes []class
	picture *picture
}

// class is one class of one field.
type class struct{ field, name string }

// examiner looks at samples on one goroutine.
type examiner struct {
	view    proto.View
	spec    sample.Spec
	sample  sample.Sample
	checker sample.Checker
	viewer  likeness.Viewer
	small   pixel.Image
}

// examine measures the examiner's sample, which is one of a set of so many bytes.
func (e *examiner) examine(setBytes int64, into *sighting) (err error) {
	v, n := &e.viewer, &into.note
	defer v.Close()
	if err := v.Print(e.spec, &e.sample, &into.print); errors.Is(err, codec.ErrUnsupported) && v.Header.Measured && v.Header.Window.Width == 0 {
		return errNoWindow
	} else if err != nil {
		return err
	}
	n.Width, n.Height, n.Blank, n.Highlight = v.Header.Width, v.Header.Height, v.Shades.Blank(), v.Shades.Level(0.995)
	e.readLabels(into)
	into.pixels.glance(v)
	if n.Sharpness, err = e.sharpness(); err != nil {
		return err
	}
	return into.pixels.correct(v, e.sample.Key, setBytes)
}

func (e *examiner) readLabels(into *sighting) {
	into.classes = into.classes[:0]
	for i, value := range e.sample.Values {
		f, first := &e.spec[i], len(into.classes)
		if classified, ok := value.(sample.Classified); ok && f.Name != sample.Group {
			classified.EachClass(func(id *int64, name []byte) {
				if *id >= 0 || len(name) > 0 {
					into.classes = append(into.classes, class{f.Name, className(f, *id, name)})
				}
			})
		}
		if objects, ok := value.(*sample.Objects); ok {
			for _, box := range objects.Boxes {
				into.note.Boxes = append(into.note.Boxes, boxSide(box))
			}
		}
		if f.Name != sample.Label {
			continue
		}
		if text, ok := value.(*sample.Text); ok {
			into.note.Label, into.note.HasText = string(text.Value), true
			continue
		}
		names := make([]string, 0, 4)
		for _, c := range into.classes[first:] {
			names = append(names, c.name)
		}
		into.note.Label = strings.Join(names, ", ")
	}
}

func boxSide(box sample.Box) float32 { return float32(math.Sqrt(float64(box.Width * box.Height))) }

func className(f *sample.Field, id int64, own []byte) string {
	if len(own) > 0 {
		return string(own)
	} else if id < int64(len(f.Classes)) && f.Classes[id] != "" {
		return f.Classes[id]
	}
	return strconv.FormatInt(id, 10)
}

// sharpness measures the picture at about the size that a model sees.
func (e *examiner) sharpness() (float64, error) {
	const area, soft, crisp, mostBlurredBits = 160 * 160, 1.05, 1.4, 2.0
	v := &e.viewer
	if v.Shrink > 1 && v.Gray.Width*v.Gray.Height < area {
		// Most photos are spared a second decode: their thumbnail is crisp, or their file too large for a blurred one.
		bitsPerPixel := 8 * float64(len(v.File)) / float64(v.Header.Width*v.Header.Height)
		if sharpness := crispness(&v.Gray); sharpness > crisp || sharpness > soft && bitsPerPixel > mostBlurredBits {
			return sharpness, nil
		}
		if err := v.Decode(area); err != nil {
			return 0, err
		}
	}
	if v.Gray.Width*v.Gray.Height < 2*area {
		return crispness(&v.Gray), nil
	}
	v.Resize(&e.small, &v.Gray, v.Fit(area))
	return crispness(&e.small), nil
}

// crispness compares the curvature of a gray picture with its slope, along some rows and columns. Fourth powers
// let the strongest edges decide, so a sharp subject on a soft background is sharp. A clean step gives over 1.
func crispness(m *pixel.Image) float64 {
	var slopes, curves int64
	add := func(before, at, after uint8) {
		slope, curve := int64(after)-int64(at), int64(after)+int64(before)-2*int64(at)
		slopes, curves = slopes+slope*slope*slope*slope, curves+curve*curve*curve*curve
	}
	for y := 1; y < m.Height-1; y += 1 + m.Width*m.Height/2048 {
		above, row, below := m.Row(y-1), m.Row(y), m.Row(y+1)
		for x := 1; x < len(row)-1; x++ {
			add(row[x-1], row[x], row[x+1])
			add(above[x], row[x], below[x])
		}
	}
	return math.Sqrt(math.Sqrt(float64(curves+1) / float64(slopes+1)))
}
