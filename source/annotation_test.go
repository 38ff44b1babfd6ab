package source_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/gif"
	"image/jpeg"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// scene gives files below the folder "set", as names and then their contents. A picture with no content has 20x10 pixels.
func scene(pairs ...string) fixture.Files {
	files := fixture.Files{}
	for pair := range slices.Chunk(pairs, 2) {
		if files["set/"+pair[0]] = []byte(pair[1]); pair[1] == "" && strings.HasSuffix(pair[0], "g") {
			files["set/"+pair[0]] = fixture.PNG(20, 10, len(files))
		}
	}
	return files
}

// halves returns a PNG of 20x10 pixels whose left and right halves have two colours of one model.
func halves(left, right color.Color) string {
	bounds := image.Rect(0, 0, 20, 10)
	var picture interface {
		image.Image
		Set(x, y int, c color.Color)
	}
	switch left.(type) {
	case color.Gray:
		picture = image.NewGray(bounds)
	case color.Gray16:
		picture = image.NewGray16(bounds)
	case color.RGBA:
		picture = image.NewPaletted(bounds, palette.WebSafe)
	default:
		picture = image.NewNRGBA(bounds)
	}
	for i := range 200 {
		picture.Set(i%20, i/20, []color.Color{left, right}[i%20/10])
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // A buffer takes all.
	return file.String()
}

func grays(left, right uint8) string { return halves(color.Gray{left}, color.Gray{right}) }

func rgb(r, g, b uint8) color.Color { return color.NRGBA{r, g, b, 255} }

// histogram spells how many pixels have each value.
func histogram(pixels *sample.Pixels) string {
	counts := map[int]int{}
	for _, value := range pixels.Uint8 {
		counts[int(value)]++
	}
	for _, value := range pixels.Uint16 {
		counts[int(value)]++
	}
	return strings.TrimPrefix(fmt.Sprint(counts), "map")
}

// annotations spells each sample in pixels, and then each fault.
func annotations(t *testing.T, listing *source.Listing) (spelled []string) {
	var loaded sample.Sample
	var checker sample.Checker
	spec, faults := listing.Spec(), slices.Clone(listing.Problems)
	for i := range listing.Items {
		item := &listing.Items[i]
		err := listing.Load(t.Context(), item, &loaded)
		if err == nil {
			err = checker.Check(spec, &loaded)
		}
		if err != nil {
			faults = append(faults, listing.Problem(item, err))
			continue
		}
		size, _ := checker.ImageSize()
		words := []string{item.Split, item.Key}
		for n, value := range loaded.Values[1:] {
			words = append(words, spell(t, &spec[n+1], value, size)...)
		}
		spelled = append(spelled, strings.Join(words, " "))
	}
	for _, fault := range faults {
		spelled = append(spelled, fault.Error())
	}
	return spelled
}

func spell(t *testing.T, f *sample.Field, value sample.Value, size image.Point) (words []string) {
	width, height := float32(size.X), float32(size.Y)
	switch v := value.(type) {
	case *sample.Objects:
		for i, b := range v.Boxes {
			name := ""
			if len(f.Classes) > 0 { // A set may have only numbers.
				name = f.Classes[v.Classes.IDs[i]]
			}
			word := fmt.Sprintf("%d=%s(%.4g,%.4g %.4gx%.4g)", v.Classes.IDs[i], name, b.X*width, b.Y*height, b.Width*width, b.Height*height)
			if len(v.Ignored) > 0 && v.Ignored[i] {
				word += "!"
			}
			for _, point := range v.Keypoints[i*len(f.Keypoints):][:len(f.Keypoints)] {
				word += fmt.Sprintf("<%.4g,%.4g,%d>", point.X*width, point.Y*height, point.Visibility)
			}
			if f.Outlines {
				pixels, err := v.Pixels(i)
				require.NoError(t, err)
				word += fmt.Sprint("#", bytes.Count(pixels.Uint8, []byte{1}))
			}
			words = append(words, word)
		}
	case interface {
		Pixels(*sample.Field) (*sample.Pixels, error)
	}:
		pixels, err := v.Pixels(f)
		require.NoError(t, err)
		words = []string{f.Name + histogram(pixels)}
	case *sample.Texts:
		words = []string{fmt.Sprintf("%q", v.Values)}
	case *sample.Text:
		words = []string{fmt.Sprintf("%q", v.Value)}
	case *sample.Ints:
		words = []string{fmt.Sprint(v.Values)}
	}
	return words
}

// turned is a JPEG that stores 20x10 pixels, and whose EXIF turns them a quarter clockwise.
func turned() string {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 20, 10)), nil)
	return "\xff\xd8\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00" + file.String()[2:]
}

// cocoOf describes a.png, with the id 7, and has its annotations first and its categories last.
func cocoOf(annotations string) string {
	return `{"annotations": [` + annotations + `], "images": [{"id": 7, "file_name": "a.png", "width": 20, "height": 10}],
		"categories": [{"id": 1, "name": "cat", "keypoints": ["left_ear", "right_ear"], "skeleton": [[1, 2]]}, {"id": 3, "name": "dog"}]}`
}

func cocoBox(box string) string {
	return cocoOf(`{"id": 5, "image_id": 7, "category_id": 3, "bbox": ` + box + `}`)
}

func vocOf(size, objects string) string {
	return `<?xml version="1.0" encoding="ISO-8859-1"?><annotation><size>` + size + `</size>` + objects + `</annotation>`
}

const (
	vocSize = `<width>20</width><height>10</height>`
	vocBox  = `<bndbox><xmin>1</xmin><ymin>3</ymin><xmax> 10.0 </xmax><ymax>10</ymax></bndbox>`
	vocCat  = `<object><name>cat</name>` + vocBox + `</object>`
	yoloBox = "1 0.5 0.5 0.5 0.2\n"
)

var annotatedSets = []struct {
	name, settings string
	files          fixture.Files
	want           []string
}{
	{"coco: official", "", scene("val2017/a.png", "", "train2017/a.png", "", "annotations/captions_val2017.json", cocoOf(`{"image_id": 7, "caption": "x"}`),
		"annotations/instances_train2017.json", cocoOf(""), "annotations/instances_val2017.json", cocoOf(`
		{"id": 1, "image_id": 7, "category_id": 3, "bbox": [0, 0, 10, 5], "segmentation": [[0, 0, 10, 0, 10, 5, 0, 5]]},
		{"id": 2, "image_id": 7.0, "category_id": "1", "bbox": [0, 0, 1, 4], "iscrowd": 1, "segmentation": {"counts": [0, 4, 196], "size": [10, 20]}},
		{"id": 3, "image_id": 7, "category_id": 1, "bbox": [0, 0, 1, 3], "segmentation": {"size": [10, 20], "counts": "03U6"}},
		{"id": 4, "image_id": 7, "category_id": 1, "segmentation": [2, 2, 4, 2, 4, 4, 2, 4]}`)),
		[]string{"train train2017/a.png [7]", "val val2017/a.png 3=dog(0,0 10x5)#50 1=cat(0,0 1x4)!#4 1=cat(0,0 1x3)#3 1=cat(2,2 2x2)#4 [7]"}},
	{"coco: captions", "annotations=captions", scene("a.png", "", "instances.json", cocoOf(""), "captions.json", "\ufeff"+cocoOf(`{"image_id": 7, "caption": "x"}, {"image_id": 7, "caption": "y"}`)),
		[]string{`train a.png ["x" "y"] [7]`}},
	{"coco: keypoints", "annotations=k.json", scene("valid/a.png", "", "valid/k.json", cocoOf(`{"image_id": 7, "category_id": 1, "bbox": [0, 0, 9, 9], "keypoints": [2, 3, 2, 5, 5, 0]},
		{"image_id": 7, "category_id": 3, "bbox": [0, 0, 9, 9]}`)), []string{"valid valid/a.png 1=cat(0,0 9x9)<2,3,2><0,0,0> 3=dog(0,0 9x9)<0,0,0><0,0,0> [7]"}},
	{"coco: panoptic", "", scene("val/a.png", "", "annotations/panoptic_val/a.png", halves(rgb(1, 2, 0), rgb(0, 0, 0)), "annotations/panoptic_val.json",
		cocoOf(`{"image_id": 7, "file_name": "a.png", "segments_info": [{"id": 513, "category_id": 3, "bbox": [0, 0, 10, 10]}]}`)),
		[]string{"val val/a.png 3=dog(0,0 10x10)#100 [7] segmentation[3:100 255:100]"}},
	{"coco: with a mask", "", scene("a.png", "", "a_mask.png", grays(1, 2), "x.json", `{"images": [{"id": 1, "file_name": "a.png", "mask_file": "a_mask.png"}]}`),
		[]string{"train a.png [1] segmentation[1:100 2:100]"}},
	{"coco: names for ids, and paths of another machine", "", scene("data/a.png", "", "x.json", `{"images": [{"id": "a", "file_name": "C:\\me\\a.png"}]}`), []string{`train data/a.png "a"`}},
	{"coco: overshoot", "", scene("a.png", "", "x.json", cocoBox("[-1, 0, 22, 11]")), []string{"train a.png 3=dog(0,0 20x10) [7]"}},
	{"coco: no height", "", scene("a.png", "", "x.json", cocoBox("[2, 10, 3, 0]")), []string{"train a.png 3=dog(2,9 3x1) [7]"}},
	{"coco: drawn before EXIF", "", scene("a.png", turned(), "x.json", cocoBox("[0, 0, 4, 2]")), []string{"train a.png 3=dog(8,0 2x4) [7]"}},
	{"coco: outside", "", scene("a.png", "", "x.json", cocoBox("[15, 0, 9, 5]")),
		[]string{"set/x.json: annotation 5, on a.png: its box of 9x5 at 15,0 reaches outside the picture, which ends at 20,10"}},
	{"coco: short box", "", scene("a.png", "", "x.json", cocoBox("[1, 2]")), []string{"set/x.json: image 7: annotation 5: its bbox is [1 2], and not x, y, width and height"}},
	{"coco: wrong size", "", scene("a.png", string(fixture.PNG(10, 20, 0)), "x.json", cocoOf("")), []string{"set/x.json: it gives a.png 20x10 pixels, and the picture has 10x20"}},
	{"coco: unknown class and image", "", scene("a.png", "", "x.json", cocoOf(`{"id": 1, "image_id": 7, "category_id": 2, "bbox": [0, 0, 1, 1]}, {"id": 2, "image_id": 8, "category_id": 1, "bbox": [0, 0, 1, 1]}`)),
		[]string{`set/x.json: image 7: annotation 1: there is no category "2"`, "set/x.json: image 8: annotation 2 is on it, and it is not among the images"}},
	{"coco: missing picture", "", scene("b.png", "", "x.json", cocoOf("")), []string{"set/x.json: image 7: there is no picture a.png in the source"}},

	{"yolo: Roboflow", "", scene("data.yaml", "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [no, 7]", "README.txt", "Hello",
		"train/images/a.png", "", "train/images/b.png", "", "valid/images/a.png", "", "train/labels/a.txt", "\ufeff0\t.5 .5 1 1\r\n\r\n", "valid/labels/a.txt", yoloBox),
		[]string{"train train/images/a.png 0=no(0,0 20x10)", "train train/images/b.png", "val valid/images/a.png 1=7(5,4 10x2)"}},
	{"yolo: lists, polygons and a val that is train", "", scene("x.yml", "path: ../datasets/x\ntrain: [a.txt, images/more]\nval: images/more\nnames: {1: cat}", "a.txt", "./images/a.png\n",
		"images/a.png", "", "images/more/b.png", "", "images/unlisted.png", "", "labels/a.txt", "1 0 0 0.5 0 0.5 0.5 0 0.5\n"+yoloBox),
		[]string{"train images/a.png 1=cat(0,0 10x5)#50 1=cat(5,4 10x2)#0", "train images/more/b.png"}},
	{"yolo: poses", "", scene("x.yaml", "train: .\rnc: '2'\rkpt_shape: [2, 2]\rflip_idx: [1, 0]", "a.png", "", "a.txt", "1 0.5 0.5 1 1 0.1 0.1 0 0"), []string{"train a.png 1=1(0,0 20x10)<2,1,2><0,0,0>"}},
	{"yolo: Darknet", "", scene("obj.data", "train = data/train.txt\nvalid = data/test.txt\nnames = data/obj.names", "obj.names", "cat\ndog\n", "train.txt", "data/obj/a.png\ndata/obj/c.png",
		"test.txt", "/home/me/obj/b.png", "obj/a.png", "", "obj/b.png", "", "obj/a.txt", yoloBox),
		[]string{"train obj/a.png 1=dog(5,4 10x2)", "valid obj/b.png", "set/train.txt: line 2: there is no picture data/obj/c.png in the source"}},
	{"yolo: labels alone", "", scene("images/val2017/a.png", "", "masks/val2017/a.png", "", "labels/val2017/a.txt", yoloBox), []string{"val images/val2017/a.png 1=1(5,4 10x2)"}},
	{"yolo: Roboflow's Darknet", "", scene("train/_darknet.labels", "cat\ndog", "train/a.png", "", "train/a.txt", yoloBox), []string{"train train/a.png 1=dog(5,4 10x2)"}},
	{"yolo: faults", "", scene("classes.txt", "cat\ndog", "a.png", "", "b.png", "", "c.png", "", "a.txt", yoloBox+"2 0.5 0.5 1 1", "b.txt", "\n0 10 5 2 2", "c.txt", "0 0,5 0,5 1 1", "d.txt", yoloBox),
		[]string{
			"set/a.txt: line 2: there is no class 2 in classes.txt",
			`set/c.txt: line 1: "0,5" is not a number: a line has a class id and fractions such as 0.5, with spaces between them`,
			"set/d.txt: there is no picture of its name",
			"set/b.txt: line 2, on b.png: its box of 2x2 at 9,4 reaches outside the picture, which ends at 1,1",
		}},

	{"voc: lists, parts and masks", "", scene("JPEGImages/a.png", "", "JPEGImages/b.png", "", "JPEGImages/c.png", "",
		"ImageSets/Main/train.txt", "a\n", "ImageSets/Main/val.txt", "b\n", "ImageSets/Main/trainval.txt", "a\nb\n", "ImageSets/Main/cat_train.txt", "a 1\n",
		"Annotations/a.xml", vocOf(vocSize, `<object><name>man</name><part><name>hand</name>`+vocBox+`</part><difficult>1</difficult>`+vocBox+`</object>`),
		"Annotations/b.xml", vocOf("", vocCat), "SegmentationClass/a.png", halves(rgb(0, 128, 0), rgb(224, 224, 192)), "SegmentationObject/a.png", halves(rgb(128, 0, 0), rgb(0, 0, 0))),
		[]string{"train JPEGImages/a.png 1=man(0,2 10x8)!#100 segmentation[2:100 255:100]", "val JPEGImages/b.png 0=cat(0,2 10x8)#0 segmentation[255:200]"}},
	{"voc: masks alone", "", scene("JPEGImages/a.png", "", "class_names.txt", "_background_\ncat\n", "SegmentationClass/a.png", grays(0, 1), "SegmentationObject/a.png", grays(0, 4), "SegmentationClassVisualization/a.png", ""),
		[]string{"train JPEGImages/a.png 1=cat(10,0 10x10)#100 segmentation[0:100 1:100]"}},
	{"voc: EXIF", "", scene("a.jpg", turned(), "b.jpg", turned(), "a.xml", vocOf(vocSize, vocCat), "b.xml", vocOf("<width>10</width><height>20</height>", vocCat)),
		[]string{"train a.jpg 0=cat(0,0 8x10)", "train b.jpg 0=cat(0,2 10x8)"}},
	{"voc: faults", "", scene("a.png", "", "a.xml", vocOf(vocSize, "<object><name>cat</name></object>"), "b.xml", vocOf(vocSize, vocCat)),
		[]string{`set/a.xml: object 1: its xmin is "", and not a number`, "set/b.xml: there is no picture of its name"}},

	{"masks: palette", "", scene("images/val/a.png", "", "images/test/b.png", "", "masks/val/a.png", halves(color.RGBA{0, 0, 0x33, 255}, color.RGBA{0, 0, 0x99, 255})), []string{"val images/val/a.png segmentation[1:100 3:100]"}},
	{"masks: 16 bits", "", scene("a.png", "", "a_mask.png", halves(color.Gray16{7}, color.Gray16{999})), []string{"train a.png segmentation[7:100 999:100]"}},
	{"masks: black and white", "", scene("train/a.png", "", "test/b.png", "", "train_masks/a_mask.png", grays(0, 255)), []string{"train train/a.png segmentation[0:100 1:100]"}},
	{"masks: white is ignored", "ignore-id=255", scene("a.png", "", "a.seg.png", grays(0, 255)), []string{"train a.png segmentation[0:100 255:100]"}},
	{"masks: gray as RGB", "", scene("img/img_1.png", "", "gt/mask_1.png", halves(rgb(2, 2, 2), rgb(255, 255, 255))), []string{"train img/img_1.png segmentation[2:100 255:100]"}},
	{"masks: colours", "", scene("train/a.png", "", "train_labels/a_L.png", halves(rgb(9, 0, 0), rgb(0, 9, 0)), "class_dict.csv", "name,r,g,b\nSky,0,9,0\nRoad 2, 1, 1, 1\nCar,9,0,0"),
		[]string{"train train/a.png segmentation[0:100 2:100]"}},
	{"masks: words that mislead", "", scene("mri-segmentation/p/mask_1.png", "", "mri-segmentation/p/mask_1_mask.png", grays(0, 1)), []string{"train mri-segmentation/p/mask_1.png segmentation[0:100 1:100]"}},
	{"masks: Cityscapes", "annotations=labelIds", scene("leftImg8bit/val/ulm/u_1_leftImg8bit.png", "", "gtFine/val/ulm/u_1_gtFine_labelIds.png", grays(7, 8), "gtFine/val/ulm/u_1_gtFine_color.png", ""),
		[]string{"val leftImg8bit/val/ulm/u_1_leftImg8bit.png segmentation[7:100 8:100]"}},
	{"masks: super-resolution", "", scene("X_train_LR/X2/1x2.png", string(fixture.PNG(10, 5, 0)), "X_train_HR/1.png", grays(0, 255)), []string{"train X_train_LR/X2/1x2.png target[0:100 255:100]"}},
	{"masks: one of two scales", "annotations=X4", scene("X_LR/X2/1x2.png", "", "X_LR/X4/1x4.png", string(fixture.PNG(10, 5, 0)), "X_HR/1.png", grays(0, 255)),
		[]string{"train X_LR/X4/1x4.png target[0:100 255:100]"}},
	{"masks: more than XML files", "", scene("images/a.png", "", "images/b.png", "", "annotations/trimaps/a.png", grays(1, 2), "annotations/trimaps/b.png", grays(1, 3),
		"annotations/xmls/a.xml", vocOf(vocSize, vocCat)), []string{"train images/a.png segmentation[1:100 2:100]", "train images/b.png segmentation[1:100 3:100]"}},
	{"masks: DRIVE", "", scene("training/images/21_training.png", "", "training/1st_manual/21_manual1.gif", grayGIF(), "test/images/01_test.png", "", "test/1st_manual/01_manual1.gif", grayGIF()),
		[]string{"test test/images/01_test.png segmentation[0:199 1:1]", "train training/images/21_training.png segmentation[0:199 1:1]"}},
	{"masks: DRIVE with its fields of view", "annotations=manual1", drive, []string{"train training/images/21_training.png segmentation[0:199 1:1]"}},
	{"masks: names that end in splits", "", scene("1_train.png", "", "1_train_mask.png", grays(0, 1), "1_test.png", "", "1_test_mask.png", grays(0, 2)),
		[]string{"train 1_test.png segmentation[0:100 2:100]", "train 1_train.png segmentation[0:100 1:100]"}},
	{"masks: faults", "", scene("images/a.png", "", "images/b.png", string(fixture.PNG(5, 5, 0)), "masks/b.png", grays(1, 2), "masks/c.png", grays(1, 2)), []string{
		"set/images/a.png: there is no mask or target of its name", "set/masks/c.png: there is no picture of its name",
		`set/masks/b.png: it has 20x10 pixels, and its image has 5x5`,
	}},

	{"icdar: words", "", scene("test/images/a.png", "", "test/gt.txt", `a.png, "say \"a, b\""`+"\r\n"), []string{`test test/images/a.png "say \"a, b\""`}},
}

func TestAnnotatedSetsAreReadWithTheirValues(t *testing.T) {
	for _, c := range annotatedSets {
		t.Run(c.name, func(t *testing.T) {
			listing, err := open(t, c.files, "set", c.settings)
			require.NoError(t, err)
			assert.Equal(t, c.want, annotations(t, listing))
			assert.True(t, strings.HasPrefix(c.name, listing.Layout+":"), listing.Layout)
			if strings.HasPrefix(c.want[len(c.want)-1], "set/") {
				return
			}
			archive := filepath.Join(t.TempDir(), "set.tar")
			require.NoError(t, os.WriteFile(archive, tarOf(t, c.files), 0o600))
			assert.Equal(t, c.want, annotations(t, sentToAWorker(t, archive, c.settings)))
		})
	}
}

// sentToAWorker lists a source, and opens all its items as a cluster's worker does.
func sentToAWorker(t *testing.T, path, setting string) *source.Listing {
	var options source.Options
	if name, value, found := strings.Cut(setting, "="); found {
		require.NoError(t, options.Set(name, value))
	}
	listing, err := source.At(path, options).List(t.Context())
	require.NoError(t, err)
	defer listing.Close()
	var items []*source.Item
	for i := range listing.Items {
		items = append(items, &listing.Items[i])
	}
	part, err := listing.Part(items)
	require.NoError(t, err)
	var wire bytes.Buffer
	var received source.Part
	require.NoError(t, gob.NewEncoder(&wire).Encode(part))
	require.NoError(t, gob.NewDecoder(&wire).Decode(&received))
	opened, err := received.Open(t.Context(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	return opened
}

// grayGIF is a black mask with one white pixel.
func grayGIF() string {
	mask := image.NewPaletted(image.Rect(0, 0, 20, 10), color.Palette{color.Black, color.White})
	mask.Pix[0] = 1
	var file bytes.Buffer
	_ = gif.Encode(&file, mask, nil) // A buffer takes all.
	return file.String()
}

var drive = scene("training/images/21_training.png", "", "training/1st_manual/21_manual1.gif", grayGIF(), "training/mask/21_training_mask.gif", grayGIF())

func TestAListOfOneLineNamesEveryID(t *testing.T) {
	for list, want := range map[string][]string{
		"road\n": {"background", "road"}, "_background_": {"_background_", "foreground"}, "sky, red car\r\n": {"sky", "red car"}, "['sky', 'car']": {"sky", "car"},
	} {
		for _, mask := range []string{grays(0, 1), grays(0, 255)} {
			listing, err := open(t, scene("a.png", "", "a_mask.png", mask, "class_names.txt", list), "set", "")
			require.NoError(t, err, list)
			assert.Equal(t, want, classes(listing, "segmentation"), list)
			assert.Equal(t, []string{"train a.png segmentation[0:100 1:100]"}, annotations(t, listing), list)
		}
	}
}

func TestShadedMasksAreBlackAndWhite(t *testing.T) {
	mask := image.NewGray(image.Rect(0, 0, 20, 10))
	for i := range mask.Pix {
		mask.Pix[i] = uint8(255 * min(i%20/13, 1))
	}
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, mask, &jpeg.Options{Quality: 80}))
	listing, err := open(t, scene("images/a.png", "", "masks/a.jpg", file.String()), "set", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"train images/a.png segmentation[0:130 1:70]"}, annotations(t, listing))
}

func TestListsOfMaskClassesAreReadAsToolsWriteThem(t *testing.T) {
	for _, list := range []string{
		"# label:color_rgb:parts:actions\nsky:0,0,0::\nred car:9,0,0::", "0 0 0\tsky\n9 0 0\tred car", "sky #000000\nred car #090000",
		"id;name;r;g;b\n1;red car;9;0;0\n0;sky;0;0;0", `sky,"(0, 0, 0)"` + "\n" + `"red car","(9, 0, 0)"`,
		`"sky","0","0","0"` + "\n" + `"red car","9","0","0"`, "sky,0.0,0.0,0.0\nred car,9.0,0.0,0.0",
	} {
		listing, err := open(t, scene("a.png", "", "a_mask.png", halves(rgb(9, 0, 0), rgb(9, 0, 0)), "list.txt", list), "set", "mask-classes=list.txt")
		require.NoError(t, err, list)
		assert.Equal(t, []string{"sky", "red car"}, classes(listing, "segmentation"), list)
		assert.Equal(t, []string{"train a.png segmentation[1:200]"}, annotations(t, listing), list)
	}
}

func TestAnnotationsThatCannotBeListedSayWhy(t *testing.T) {
	for _, c := range []struct {
		want, settings string
		files          fixture.Files
	}{
		{"x.json: the JSON is cut short", "", scene("a.png", "", "x.json", cocoOf("")[:120])},
		{`not JSON at byte 69, within "/annotations/0/bbox/0"`, "", scene("a.png", "", "x.json", cocoBox("[NaN]"))},
		{`at "/annotations/0/bbox"`, "", scene("a.png", "", "x.json", cocoBox("3"))},
		{"x.json and y.json both describe a.png", "", scene("a.png", "", "x.json", cocoOf(""), "y.json", cocoOf(""))},
		{`the class 1 is both "cat" and "cow"`, "", scene("a.png", "", "x.json", cocoOf(""), "y.json", strings.Replace(cocoOf(""), "cat\"", "cow\"", 1))},
		{"its train is elsewhere, which is not in the source", "", scene("a.png", "", "a.txt", yoloBox, "x.yaml", "train: elsewhere\nnames: [a]")},
		{"a_mask.png: it has colours in place of ids", "", scene("a.png", "", "a_mask.png", halves(rgb(9, 0, 0), rgb(0, 0, 0)))},
		{"21_training.png has several masks", "", drive},
		{"255 may be a class", "", scene("a.png", "", "a_mask.png", grays(128, 255))},
		{"no annotation has a bbox", "", scene("a.png", "", "x.json", cocoBox("null"))},
		{"instances_val.json: the JSON is cut short", "", scene("a.png", "", "x.json", cocoOf(""), "instances_val.json", " ")},
		{"instances_val.json: the JSON is cut short", "", scene("val/a.png", "", "instances_val.json", " ")},
		{"metadata.csv: it has no rows under its header", "", scene("a.png", "", "metadata.csv", "file_name,label\n")},
		{"no picture has a YOLO label file", "layout=yolo", scene("a.png", "")},
		{"a.png has several masks", "", scene("a.png", "", "a_mask.png", grays(0, 1), "a_seg.png", grays(0, 1))},
		{`the names with "labelids"`, "annotations=labelids", scene("a.png", "", "a_mask.png", grays(0, 1))},
		{"several pictures have one target", "", scene("X_LR/X2/1x2.png", "", "X_LR/X4/1x4.png", "", "X_HR/1.png", "")},
		{"is not for the layout folders", "annotations=x", scene("cat/a.png", "")},
	} {
		_, err := open(t, c.files, "set", c.settings)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestAYAMLFileLeadsToItsFolder(t *testing.T) {
	files := with(scene("images/a.png", "", "labels/a.txt", yoloBox), "settings/x.yaml", "path: ../set\ntrain: images\nnames: [a, b]", "set/y.yaml", "path: /gone\ntrain: images\nnames: [a, b]")
	for _, name := range []string{"settings/x.yaml", "set/y.yaml"} {
		listing, err := open(t, files, name, "")
		require.NoError(t, err)
		assert.Equal(t, []string{"train images/a.png 1=b(5,4 10x2)"}, annotations(t, listing))
	}
}

func TestAppendedMasksMustNumberTheirClassesAlike(t *testing.T) {
	out := t.TempDir()
	pack := func(n int, classes string) (*encode.Report, error) {
		files := fstest.MapFS{
			fmt.Sprint(n, ".png"): {Data: fixture.PNG(20, 10, n)}, fmt.Sprint(n, "_mask.png"): {Data: []byte(grays(0, 1))}, "class_names.txt": {Data: []byte(classes)},
		}
		return encode.Pack(t.Context(), source.FS(files, source.Options{}), out, encode.Options{Append: n > 0})
	}
	_, err := pack(0, "sky\ncar\nbus")
	require.NoError(t, err)
	report, err := pack(1, "sky\ncar")
	require.NoError(t, err)
	assert.Equal(t, []string{"sky", "car", "bus"}, report.Manifest.FeatureClasses["segmentation"])
	_, err = pack(2, "sky\nbus\ncar")
	assert.ErrorContains(t, err, `"car" from 1 to 2`)
}

// FuzzAnnotations replaces one text file in one of the sets above.
func FuzzAnnotations(f *testing.F) {
	type place struct {
		set  int
		name string
	}
	var places []place
	for i, c := range annotatedSets {
		for _, name := range slices.Sorted(maps.Keys(c.files)) {
			if !strings.HasSuffix(name, "g") {
				f.Add(uint8(len(places)), string(c.files[name]))
				places = append(places, place{i, name})
			}
		}
	}
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		at := places[int(n)%len(places)]
		listing, err := open(t, with(annotatedSets[at.set].files, at.name, text), "set", annotatedSets[at.set].settings)
		if err == nil {
			require.Len(t, annotations(t, listing), len(listing.Items)+len(listing.Problems), "each sample is sound or has a named fault")
		}
	})
}

func TestPublishedLayoutsAreRead(t *testing.T) {
	corpus := os.Getenv("TFSHARD_CORPUS")
	if corpus == "" {
		t.Skip("TFSHARD_CORPUS is not set")
	}
	for _, c := range []struct {
		folder, annotations string
		samples             int
		first               string
	}{
		{"coco", "", 50, "val val2017/000000006818.jpg 70=toilet(187,471.8 100.7x56.09)#3762 [6818]"},
		{"coco", "keypoints", 50, "val val2017/000000006818.jpg [6818]"},
		{"coco", "captions", 50, "a couple of buckets in a white room"},
		{"coco-labelme", "", 3, "train JPEGImages/2011_000003.jpg 15=person(191,107 123x221)#15448"},
		{"roboflow-coco", "", 3, "train train/train_001.jpg 1=label_0(2,1 3x1) [1]"},
		{"yolo", "", 8, "000000000009.jpg 45=bowl(1.08,187.7 611.6x285.8)"},
		{"yolo-polygons", "", 8, "000000000009.jpg 51=bowl(0,14 432x373)#22959"},
		{"roboflow-yolo", "", 3, "train train/images/train_001.jpg 0=label_0(2,1 3x1)"},
		{"darknet", "", 1, "train obj_train_data/1.jpg 2=label_2("},
		{"voc", "", 2, "train JPEGImages/2007_000001.jpg 0=cat(0,1 3x3)#200 1=person(3,4 3x3)#0 segmentation[2:200]"},
		{"voc-masks", "", 3, "5=bottle(369,159 19x54)#873 segmentation[0:125787 5:873 15:32880 255:9460]"},
		{"roboflow-voc", "", 3, "train train/train_001.jpg 0=label_0(1,0 4x2)"},
		{"masks", "", 8, "train images/train2017/000000000009.jpg segmentation[0:17255 51:128585 55:10430 56:49529 189:17245 196:84156]"},
		{"icdar", "", 2, `train train/images/word_1.png "PROPER"`},
	} {
		from := source.At(filepath.Join(corpus, "layouts", c.folder), source.Options{Annotations: c.annotations})
		listing, err := from.List(t.Context())
		require.NoError(t, err, c.folder)
		assert.Contains(t, annotations(t, listing)[0], c.first, c.folder)
		report, err := encode.Pack(t.Context(), from, t.TempDir(), encode.Options{})
		require.NoError(t, err, c.folder)
		assert.EqualValues(t, c.samples, report.Records, c.folder)
	}
}
