package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// maskFormat says how the pixels of a set's masks give ids. With the zero value, they are the ids.
type maskFormat struct {
	Classes   []string          // By id, if a list names them.
	Colors    map[uint32]uint16 // As in sample.Mask.
	Threshold bool              // The masks are black and white with shades between, and the brighter half is 1.
	Panoptic  bool              // A pixel holds the id of its object, as R + 256·G + 65536·B.
}

const white = 0xFFFFFF

// maskField returns the field for masks of the given classes.
func maskField(t *Tree, names []string) sample.Field {
	f := sample.Field{Name: sample.Segmentation, Kind: "mask", Classes: names, Ignore: t.Options.IgnoreID}
	if f.Ignore == nil && len(names) > f.IgnoreID() && names[f.IgnoreID()] != "" {
		f.Ignore = new(1<<16 - 1)
	}
	f.Wide = len(names) > 256 || f.IgnoreID() > 255
	return f
}

// learn sets the format from the set's list of classes, if it has one, and from some of its masks. The usual colours serve where the list gives none.
func (m *maskFormat) learn(ctx context.Context, t *Tree, items []Item, usual map[uint32]uint16) (sample.Field, error) {
	var files [][]byte
	seen := surveyMasks(ctx, t, len(items), func(i int) (name string, _ []byte, err error) {
		if name = annotationOf(&items[i]).Mask; name == "" {
			return "", nil, nil
		} else if files, err = t.listing.ReadFiles(ctx, files, name); err != nil {
			return name, nil, err
		}
		return name, files[0], nil
	})
	return m.learnFrom(ctx, t, seen, usual)
}

func (m *maskFormat) learnFrom(ctx context.Context, t *Tree, seen maskSurvey, usual map[uint32]uint16) (sample.Field, error) {
	names, colors, err := readMaskClasses(ctx, t)
	if err != nil {
		return sample.Field{}, err
	}
	if len(colors) == 0 {
		colors = usual
	}
	switch mayBeBinary := t.Options.IgnoreID == nil && len(names) <= 2 && !seen.wide && seen.colorful == ""; {
	case seen.rgb && len(colors) > 0 && (usual == nil || seen.colorful != ""):
		m.Colors = colors
	case seen.colorful != "":
		return sample.Field{}, problem.InFilef(t.place(seen.colorful).Path(), "it has colours in place of ids: "+
			"list each class and its colour with {Options.MaskClassList}, or pass {Options.Layout=targets} if it is a picture to learn")
	case mayBeBinary && (seen.isBlackAndWhite() || seen.isShaded()):
		// White is the object here, and must not be taken for the ignore id.
		m.Threshold, m.Colors = seen.palette || seen.lossy || !seen.isBlackAndWhite(), map[uint32]uint16{0: 0, white: 1}
		if len(names) < 2 {
			names = []string{"background", cmp.Or(cmp.Or(names...), "foreground")}
		}
	case mayBeBinary && seen.counts[255] > 0 && !seen.hasLowIDs():
		return sample.Field{}, problem.Errorf("its masks have white among other light shades, so 255 may be a class: " +
			"list each shade and its class with {Options.MaskClassList}, or pass {Options.IgnoreID=255} if white is to be ignored")
	case seen.rgb: // Gray ids that were saved in three channels.
		m.Colors = map[uint32]uint16{}
		for id := range uint32(256) {
			m.Colors[id*0x010101] = uint16(id)
		}
	}
	field := maskField(t, names)
	m.Classes, field.Wide = names, field.Wide || seen.wide
	return field, ctx.Err()
}

// maskSurvey is what some of a set's masks hold.
type maskSurvey struct {
	counts                    [256]int // Of the 8-bit values.
	wide, rgb, palette, lossy bool
	colorful                  string // The name of a mask that is not gray.
}

// surveyMasks looks at masks all over the set, until it has seen enough that are not blank. Read gives no file for an item without one.
func surveyMasks(ctx context.Context, t *Tree, items int, read func(i int) (name string, file []byte, err error)) (seen maskSurvey) {
	var memory maskMemory
	step, telling := items/probes+1, 0
	for n := 0; n < step*probes && telling < probes && ctx.Err() == nil; n++ {
		i := n%probes*step + n/probes
		if i >= items {
			continue
		}
		name, file, err := read(i)
		if t.tolerate(err); err == nil && len(file) == 0 {
			continue
		} else if err != nil || memory.decode(file, &memory.ids) != nil {
			telling++ // It is reported when it is read.
			continue
		}
		ids := &memory.ids
		header, _ := codec.ReadHeader(file)
		seen.wide, seen.rgb, seen.palette = seen.wide || len(ids.Uint16) > 0, seen.rgb || ids.Channels > 1, seen.palette || ids.Channels == 1 && !header.Gray
		seen.lossy = seen.lossy || header.Format == codec.JPEG
		for p := 0; p < len(ids.Uint8); p += ids.Channels {
			if seen.counts[ids.Uint8[p]]++; ids.Channels == 3 && (ids.Uint8[p] != ids.Uint8[p+1] || ids.Uint8[p] != ids.Uint8[p+2]) {
				seen.colorful = name
			}
		}
		if seen.wide || slices.Max(ids.Uint8) > 0 {
			telling++
		}
	}
	return seen
}

// within returns how many pixels have values in a range, and how many of those values occur.
func (s *maskSurvey) within(from, to int) (pixels, values int) {
	for _, count := range s.counts[from : to+1] {
		pixels, values = pixels+count, values+min(count, 1)
	}
	return pixels, values
}

func (s *maskSurvey) isBlackAndWhite() bool {
	between, _ := s.within(1, 254)
	return between == 0 && s.counts[255] > 0
}

func (s *maskSurvey) hasLowIDs() bool {
	pixels, _ := s.within(1, 31)
	return pixels > 0
}

// isShaded reports black and white with JPEG's noise or smoothed edges: many values near white, and few pixels far from both ends.
func (s *maskSurvey) isShaded() bool {
	all, _ := s.within(0, 255)
	middle, _ := s.within(16, 239)
	_, nearWhite := s.within(240, 254)
	return (s.lossy || nearWhite >= 5) && 5*middle < all
}

// maskMemory is what masks are decoded and made in.
type maskMemory struct {
	decoder      codec.Decoder
	encoder      codec.Encoder
	ids, objects sample.Pixels
}

var maskMemories pool.FreeList[maskMemory]

// decode gives a mask's numbers, or a JPEG's gray values.
func (m *maskMemory) decode(file []byte, into *sample.Pixels) error {
	return m.decoder.Decode(&codec.Job{Data: file, IDs: codec.Sniff(file) != codec.JPEG, Gray: true, Out: into})
}

func (s *reading) fillMask(f *sample.Field, v *sample.Mask) error {
	if header, err := codec.ReadHeader(s.mask); s.Mask != "" {
		if size := image.Pt(header.Width, header.Height); err != nil {
			return err
		} else if size != s.size && size != s.storedSize {
			return fmt.Errorf("it has %dx%d pixels, and its image has %dx%d", size.X, size.Y, s.size.X, s.size.Y)
		}
	}
	v.Reset(s.mask)
	v.Colors, v.BeforeEXIF = s.Masks.Colors, s.beforeEXIF
	switch {
	case s.Mask == "" || s.Masks.Threshold:
		return s.makeMask(f, v)
	case s.Masks.Panoptic:
		v.Colors = map[uint32]uint16{0: uint16(f.IgnoreID())}
		for _, o := range s.Objects {
			v.Colors[swapRedAndBlue(uint32(o.ID))] = uint16(slices.Index(f.Classes, o.Class))
		}
	}
	return nil
}

func swapRedAndBlue(color uint32) uint32 { return color&0xFF<<16 | color&0xFF00 | color>>16&0xFF }

// makeMask thresholds a shaded mask or, for a picture that has none, makes one that ignores every pixel.
func (s *reading) makeMask(f *sample.Field, v *sample.Mask) (err error) {
	m := maskMemories.Get()
	defer maskMemories.Put(m)
	if s.Mask == "" {
		m.objects.Reset(s.size.X, s.size.Y, 1)
		clear(m.objects.Uint8)
		v.Colors = map[uint32]uint16{0: uint16(f.IgnoreID())}
	} else if err := m.decode(s.mask, &m.ids); err != nil {
		return err
	} else if len(m.ids.Uint8) == 0 {
		return errors.New("it has 16 bits, and the other masks have 8")
	} else {
		m.objects.Reset(m.ids.Width, m.ids.Height, 1)
		for i := range m.objects.Uint8 {
			m.objects.Uint8[i] = m.ids.Uint8[i*m.ids.Channels] / 128
		}
		v.Colors = nil
	}
	v.File, err = m.encoder.Append(nil, &m.objects, codec.PNG, 0)
	return err
}

// addOutline adds an object's pixels in the picture's mask of objects. In VOC's, an RGB pixel has the colour of the object's position.
func (s *reading) addOutline(v *sample.Objects, id int) error {
	m := maskMemories.Get()
	defer maskMemories.Put(m)
	err := m.decoder.Decode(&codec.Job{Data: s.objectMask, IDs: true, Crop: image.Rect(0, 0, 1, 1), Out: &m.objects})
	if m.objects.Channels == 3 && !s.Masks.Panoptic {
		id = int(swapRedAndBlue(vocColor(id)))
	}
	outline := v.AddOutline()
	outline.File, outline.ID = s.objectMask, id
	return s.fault(s.ObjectMask, err)
}

// findObjects makes an object of each id in VOC's mask of objects. Its class is what the mask of classes has there.
func (s *reading) findObjects(v *sample.Objects) error {
	m := maskMemories.Get()
	defer maskMemories.Put(m)
	if err := cmp.Or(s.fault(s.Mask, m.decode(s.mask, &m.ids)), m.decode(s.objectMask, &m.objects)); err != nil {
		return err
	} else if m.ids.Bounds() != m.objects.Bounds() {
		return errors.New("its size is not that of the mask of classes")
	}
	const border = 255
	bounds, classOf := map[int]image.Rectangle{}, map[int]int{}
	size := m.objects.Bounds().Max
	for i := range size.X * size.Y {
		if id, class := idAt(&m.objects, i, vocColors), idAt(&m.ids, i, s.Masks.Colors); id != 0 && id != border && class != border {
			bounds[id], classOf[id] = bounds[id].Union(image.Rect(i%size.X, i/size.X, i%size.X+1, i/size.X+1)), class
		}
	}
	v.BeforeEXIF = size != s.size
	for _, id := range slices.Sorted(maps.Keys(bounds)) {
		if err := s.addOutline(v, id); err != nil {
			return err
		}
		b, width, height := bounds[id], float32(size.X), float32(size.Y)
		v.Boxes = append(v.Boxes, sample.Box{X: float32(b.Min.X) / width, Y: float32(b.Min.Y) / height, Width: float32(b.Dx()) / width, Height: float32(b.Dy()) / height})
		class := int64(classOf[id])
		if class < int64(len(s.Masks.Classes)) { // A list or an older set may number the boxes' classes in another way.
			class = s.from.ClassID(sample.Boxes, s.Masks.Classes[class])
		}
		v.Classes.IDs = append(v.Classes.IDs, class)
	}
	return nil
}

func idAt(m *sample.Pixels, i int, colors map[uint32]uint16) int {
	switch {
	case len(m.Uint16) > 0:
		return int(m.Uint16[i*m.Channels])
	case m.Channels == 1:
		return int(m.Uint8[i])
	}
	return int(colors[uint32(m.Uint8[3*i])<<16|uint32(m.Uint8[3*i+1])<<8|uint32(m.Uint8[3*i+2])])
}
