package schema

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// The features of TensorFlow's Object Detection API, beside those of the image, the boxes and their classes.
const (
	sourceIDFeature  = "image/source_id"
	captionFeature   = "image/caption"
	areaFeature      = "image/object/area"
	crowdFeature     = "image/object/is_crowd"
	difficultFeature = "image/object/difficult"
	outlineFeature   = "image/object/mask"
	pointXFeature    = "image/object/keypoint/x"
	pointYFeature    = "image/object/keypoint/y"
	pointSeenFeature = "image/object/keypoint/visibility"
	pointNameFeature = "image/object/keypoint/text"
	pointsFeature    = "image/object/keypoint/num"
	maskFeature      = "image/segmentation/class/encoded" // DeepLab's.
)

var detectionParts = []string{crowdFeature, difficultFeature, outlineFeature, pointXFeature, pointYFeature, pointSeenFeature, pointNameFeature, pointsFeature}

var cocoKeypoints = strings.Fields(`nose left_eye right_eye left_ear right_ear left_shoulder right_shoulder left_elbow right_elbow
	left_wrist right_wrist left_hip right_hip left_knee right_knee left_ankle right_ankle`)

// detectionSpec returns the annotations of another writer's records, from the first one.
func detectionSpec(boxes sample.Field, first *proto.View) sample.Spec {
	boxes.Ignorable, boxes.Outlines = true, first.Get(outlineFeature).Kind() == proto.Bytes
	objects, points := first.Get(cornerFeatures[0]).Len(), first.Get(pointXFeature).Len()
	inPixels := slices.ContainsFunc(first.Get(pointXFeature).AppendFloats(nil), func(x float32) bool { return x > 2 })
	if objects > 0 && points > 0 && points%objects == 0 && !inPixels {
		names := first.Get(pointNameFeature).AppendBytes(nil)
		for i := range points / objects {
			if boxes.Keypoints = append(boxes.Keypoints, strconv.Itoa(i)); len(names) == points {
				boxes.Keypoints[i] = string(names[i])
			}
		}
	} else if objects == 0 && has(first, pointXFeature) { // Nothing tells their number, and the API's own script writes COCO's.
		boxes.Keypoints = cocoKeypoints
	}
	spec := sample.Spec{boxes}
	if id, _ := first.Get(sourceIDFeature).Bytes(); parseID(id) >= 0 {
		spec = append(spec, sample.Field{Name: sample.ImageID, Kind: "ints", Count: 1})
	}
	if has(first, captionFeature) {
		spec = append(spec, sample.Field{Name: sample.Captions, Kind: "texts"})
	}
	return spec
}

// parseID returns the number in a source id, or -1.
func parseID(text []byte) int64 {
	if id, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return id
	}
	return -1
}

// bindDetection gives a field the API's feature for it, if there is one.
func (b *binding) bindDetection() {
	switch f := &b.stored; {
	case f.Name == sample.Boxes:
		if f.Columns = f.Columns.Clone(); f.Columns.Index(sample.BoxAreas) >= 0 {
			f.Columns[f.Columns.Index(sample.BoxAreas)].Name = areaFeature
		}
	case f.Name == sample.Captions && f.Kind == "texts":
		f.Name = captionFeature
	case f.Name == sample.Segmentation && f.Kind == "mask":
		f.Name, b.load, b.store = maskFeature, loadStoredMask, storeStoredMask
	case f.Name == sample.ImageID && f.Kind == "text":
		f.Name = sourceIDFeature
	case f.Name == sample.ImageID && f.Kind == "ints" && f.Count == 1 && !f.Optional:
		f.Name, b.load, b.store = sourceIDFeature, loadSourceID, storeSourceID
	}
}

func loadSourceID(f *sample.Field, example *proto.View, value sample.Value, _ *sample.Image) error {
	text, _ := example.Get(f.Name).Bytes()
	id := value.(*sample.Ints)
	id.Values = append(id.Values[:0], parseID(text))
	return nil
}

func storeSourceID(f *sample.Field, example *proto.Builder, value sample.Value, _ *sample.Sample) error {
	for _, id := range value.(*sample.Ints).Values {
		example.Bytes(f.Name, strconv.AppendInt(nil, id, 10))
	}
	return nil
}

// writeDetectionImage sets the features that describe the image. The source id is replaced if the sample has one.
func writeDetectionImage(example *proto.Builder, s *sample.Sample) error {
	image := sample.First[*sample.Image](s)
	files, err := image.Encoded()
	header, hash := headerOf(image), sha256.New()
	for _, file := range files {
		hash.Write(file)
	}
	writeSize(example, header)
	example.Bytes("image/format", []byte(strings.ToLower(header.Format.String())))
	example.Bytes("image/key/sha256", hex.AppendEncode(nil, hash.Sum(nil)))
	example.Bytes(sourceIDFeature, s.Key)
	return err
}

func loadDetectionParts(f *sample.Field, example *proto.View, objects *sample.Objects) error {
	boxes := len(objects.Boxes)
	if err := checkRows(example, 1, boxes, crowdFeature, difficultFeature); err != nil {
		return err
	}
	var few [128]int64
	objects.Ignored = append(objects.Ignored[:0], make([]bool, boxes)...)
	for _, name := range [...]string{crowdFeature, difficultFeature} {
		for i, flag := range example.Get(name).AppendInts(few[:0]) {
			objects.Ignored[i] = objects.Ignored[i] || flag != 0
		}
	}
	if f.Outlines {
		var few [32][]byte
		for _, file := range example.Get(outlineFeature).AppendBytes(few[:0]) {
			objects.AddOutline().File = file
		}
	}
	if len(f.Keypoints) == 0 {
		return nil
	}
	return loadDetectionKeypoints(example, objects, len(f.Keypoints))
}

func loadDetectionKeypoints(example *proto.View, objects *sample.Objects, each int) error {
	if err := checkRows(example, each, len(objects.Boxes), pointXFeature, pointYFeature, pointSeenFeature); err != nil {
		return err
	}
	var fewX, fewY [256]float32
	var fewSeen [256]int64
	xs, ys := example.Get(pointXFeature).AppendFloats(fewX[:0]), example.Get(pointYFeature).AppendFloats(fewY[:0])
	seen := example.Get(pointSeenFeature).AppendInts(fewSeen[:0])
	objects.Keypoints = append(objects.Keypoints[:0], make([]sample.Keypoint, each*len(objects.Boxes))...)
	for i := range min(len(xs), len(ys)) {
		point := sample.Keypoint{X: xs[i], Y: ys[i], Visibility: sample.Visible}
		if len(seen) > 0 {
			point.Visibility = int(seen[i])
		}
		if point.Check() == nil { // NaN is the API's mark for an absent point, and it allows points outside the image.
			objects.Keypoints[i] = point
		}
	}
	return nil
}

func (c cornerBoxes) storeDetectionParts(f *sample.Field, example *proto.Builder, objects *sample.Objects, image *sample.Image) error {
	c.storeDetectionClasses(f, example, &objects.Classes)
	ignored := make([]int64, len(objects.Boxes))
	for i := range objects.Ignored {
		if objects.Ignored[i] {
			ignored[i] = 1
		}
	}
	example.Ints(crowdFeature, ignored...)
	example.Ints(difficultFeature, ignored...)
	if len(f.Keypoints) > 0 {
		storeDetectionKeypoints(f, example, objects)
	}
	var err error
	if f.Outlines {
		err = storeDetectionOutlines(example, objects, image)
	}
	rest := *f
	rest.Ignorable, rest.Outlines, rest.Keypoints = false, false, nil
	return cmp.Or(err, objects.StoreParts(&rest, example))
}

// storeDetectionClasses numbers the classes from 1 if 0 names one, since the API keeps 0 for the background.
func (c cornerBoxes) storeDetectionClasses(f *sample.Field, example *proto.Builder, classes *sample.Classes) {
	labels, names, fromZero := slices.Clone(classes.IDs), classes.Names, len(classes.Names) > 0
	if len(f.Classes) > 0 {
		names, fromZero = nil, f.Classes[0] != "" && !strings.Contains(strings.ToLower(f.Classes[0]), "background")
	}
	for i, id := range classes.IDs {
		if fromZero {
			labels[i]++
		}
		if id < int64(len(f.Classes)) {
			names = append(names, []byte(f.Classes[id]))
		} else if len(f.Classes) > 0 && len(classes.Names) > 0 { // A class that is being added.
			names = append(names, classes.Names[i])
		}
	}
	example.Ints(c.boxClasses, labels...)
	example.Bytes(c.boxNames, names...)
}

func storeDetectionKeypoints(f *sample.Field, example *proto.Builder, objects *sample.Objects) {
	n := len(objects.Keypoints)
	xs, ys, seen, names, marked := make([]float32, n), make([]float32, n), make([]int64, n), make([][]byte, n), make([]int64, len(objects.Boxes))
	for i, p := range objects.Keypoints {
		xs[i], ys[i], seen[i], names[i] = p.X, p.Y, int64(p.Visibility), []byte(f.Keypoints[i%len(f.Keypoints)])
		marked[i/len(f.Keypoints)] += min(seen[i], 1)
	}
	example.Floats(pointXFeature, xs...)
	example.Floats(pointYFeature, ys...)
	example.Ints(pointSeenFeature, seen...)
	example.Bytes(pointNameFeature, names...)
	example.Ints(pointsFeature, marked...)
}

// storeDetectionOutlines writes a PNG file for each object, which is all zeros for one with no outline.
func storeDetectionOutlines(example *proto.Builder, objects *sample.Objects, picture *sample.Image) (err error) {
	var encoder codec.Encoder
	files := make([][]byte, len(objects.Boxes))
	width, height := headerOf(picture).StoredSize()
	for i := 0; i < len(files) && err == nil; i++ {
		var inside *sample.Pixels
		if len(objects.Outlines) > 0 && len(objects.Outlines[i].RLE) > 0 {
			inside, err = objects.Pixels(i)
		} else {
			inside = &sample.Pixels{Width: width, Height: height, Channels: 1, Stride: width, Uint8: make([]uint8, width*height)}
		}
		if err == nil {
			files[i], err = encoder.Append(nil, inside, codec.PNG, 0)
		}
	}
	example.Bytes(outlineFeature, files...)
	return err
}
