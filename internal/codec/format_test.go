package codec

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

func TestUnreadPicturesAreRefusedByName(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	for _, c := range []struct{ format, file, head string }{
		{"PAM", "a.PAM", "P7\nWIDTH 3\n"},
		{"JPEG 2000", "a.jp2", "\x00\x00\x00\x0cjP  \r\n\x87\n"},
		{"TGA", "a.tga", "\x00\x00\x0a" + zeros(9) + "\x03\x00\x02\x00\x18\x20"},
		{"BMP with no file header", "a.dib", "\x28\x00\x00\x00\xe0\x01\x00\x00\xc8\x00\x00\x00\x01\x00\x18\x00"},
		{"ICO", "a.ico", "\x00\x00\x01\x00\x01\x00" + zeros(12) + "\x16\x00\x00\x00"},
		{"PCX", "a.pcx", "\x0a\x05\x01\x08" + zeros(61) + "\x03" + zeros(62)},
		{"SVG", "a.svg", "<?xml version=\"1.0\"?>\n<!-- a\nb -->\n<svg width=\"3\">"},
		{"Blizzard texture", "a.blp", "BLP2\x01\x00\x00\x00"},
		{"IFUNC IM", "a.im", "Image type: RGB image\r\nName: a.im\r\n"},
		{"Microsoft Paint 1 or 2", "a.msp", "DanM" + zeros(20) + "\x2a\x2c" + zeros(6)},
		{"NIfTI", "a.nii.GZ", "\x5c\x01" + zeros(342) + "n+1\x00"},
		{"camera raw", "a.CR3", "\x00\x00\x00\x18ftypcrx "},
	} {
		assert.ErrorContains(t, check([]byte(c.head)), "unsupported "+c.format+":")
		assert.True(t, c.file == "" || ByName(c.file).String() == c.format, c.file)
	}
	assert.ErrorContains(t, ByName("a.palm").Refusal(), "Palm bitmap")
	assert.Equal(t, DICOM, ByName("a.dcm"))
	assert.ErrorContains(t, check([]byte("II*\x00\x0c\x00\x00\x00CR\x02\x00"+zeros(6))), "camera raw")
}

func TestOtherFilesAreNoPictures(t *testing.T) {
	for _, text := range []string{"P1 is the first patient", "P2,3,4\n", "<?xml version=\"1.0\"?><annotation><svg>", "<html><svg >", "qoif", "DanMiller,LinSmith,and some other names", "1.2.840.10008.1.2", string(make([]byte, 600))} {
		assert.Equal(t, Unknown, Sniff([]byte(text)), text)
	}
	r, head := rand.New(rand.NewPCG(1, 2)), make([]byte, SniffLen)
	for round := range 5000 {
		for i := range head {
			head[i] = byte(r.IntN(2 << (round % 8))) // Small numbers look the most like a header.
		}
		require.Equal(t, Unknown, Sniff(head))
	}
	assert.Equal(t, Unknown, ByName("labels.csv.gz"))
}

func TestRegisteredFormatsDecode(t *testing.T) {
	img := &image.Gray16{Pix: []uint8{1, 2, 3, 4}, Stride: 4, Rect: image.Rect(5, 5, 7, 6)}
	image.RegisterFormat("dots", "DOTS",
		func(io.Reader) (image.Image, error) { return img, nil },
		func(io.Reader) (image.Config, error) {
			return image.Config{ColorModel: color.Gray16Model, Width: 2, Height: 1}, nil
		})
	data := []byte("DOTS")
	assert.Equal(t, Registered, Sniff(data))
	assert.Equal(t, []uint16{258, 772}, decoded(t, Job{Data: data, Gray: true, Deep: true}).Uint16)
	img.Rect.Max.X--
	assert.ErrorContains(t, check(data), "another size than its header states")
}

func TestAVIFIsTurnedAndItsBlankResultRefused(t *testing.T) {
	box := func(name, content string) string {
		return string([]byte{0, 0, 0, byte(8 + len(content))}) + name + content
	}
	file := func(properties string) []byte {
		return []byte(box("ftyp", "avif") + box("meta", "\x00\x00\x00\x00"+box("iprp", box("ipco", properties))))
	}
	for properties, want := range map[string]int{"": 1, box("irot", "\x01"): 8, box("imir", "\x01"): 2, box("irot", "\x03") + box("imir", "\x00"): 7} {
		assert.Equal(t, want, avifOrientation(file(properties)))
	}
	img := image.NewRGBA(image.Rect(0, 0, 2, 1))
	assert.Error(t, checkAVIF(file(box("auxC", "")), img))
	img.Pix[3] = 1
	assert.NoError(t, checkAVIF(file(box("auxC", "")), img))
	assert.Error(t, checkAVIF(file(""), img))
}

func TestIDsAreTheStoredNumbers(t *testing.T) {
	bounds, crop := image.Rect(0, 0, 3, 1), image.Rect(1, 0, 3, 1)
	colors := color.Palette{color.White, color.Black, color.RGBA{9, 8, 7, 255}}
	for _, encode := range []func(io.Writer, image.Image) error{png.Encode, encodeTIFF, encodeGIF, bmp.Encode} {
		data := written(t, encode, &image.Paletted{Pix: []uint8{0, 2, 1}, Stride: 3, Rect: bounds, Palette: colors})
		assert.Equal(t, []uint8{2, 1}, decoded(t, Job{Data: data, IDs: true, Crop: crop}).Uint8)
		data = written(t, encode, &image.Gray{Pix: []uint8{0, 255, 0}, Stride: 3, Rect: bounds})
		assert.Equal(t, []uint8{255, 0}, decoded(t, Job{Data: data, IDs: true, Crop: crop}).Uint8)
	}
	for _, encode := range []func(io.Writer, image.Image) error{png.Encode, encodeTIFF} {
		data := written(t, encode, &image.Gray16{Pix: []uint8{0, 0, 1, 2, 0, 3}, Stride: 6, Rect: bounds})
		assert.Equal(t, []uint16{258, 3}, decoded(t, Job{Data: data, IDs: true, Crop: crop}).Uint16)
		data = written(t, encode, &image.NRGBA{Pix: []uint8{0, 0, 0, 0, 1, 2, 3, 0, 4, 5, 6, 9}, Stride: 12, Rect: bounds})
		assert.Equal(t, []uint8{1, 2, 3, 4, 5, 6}, decoded(t, Job{Data: data, IDs: true, Crop: crop}).Uint8)
	}
	assert.ErrorContains(t, decode(Job{Data: samples(t)[JPEG], IDs: true}), "save the mask as PNG")
}

func TestMeasuredValuesAreStoredExactly(t *testing.T) {
	img := &pixel.Image{Width: 3, Height: 1, Channels: 1, Stride: 3, Float32: []float32{-1024.25, 1e-3, 70000}}
	original := Header{Format: DICOM, Gray: true, Window: pixel.Window{Center: 40.5, Width: 400, Invert: true}}
	data, err := new(Encoder).AppendLike(nil, img, original, 0)
	require.NoError(t, err)
	assert.Equal(t, img.Float32, decoded(t, Job{Data: data, Deep: true, Gray: true}).Float32)
	h, err := ReadHeader(data)
	require.NoError(t, err)
	assert.Equal(t, original.Window, h.Window)

	img = &pixel.Image{Width: 1, Height: 1, Channels: 5, Stride: 5, Float32: []float32{1, -2, 3.5, 4e9, 5}}
	data, err = new(Encoder).AppendLike(nil, img, Header{Format: TIFF}, 0)
	require.NoError(t, err)
	assert.Equal(t, img.Float32, decoded(t, Job{Data: data, Bands: 5}).Float32)
	assert.ErrorContains(t, decode(Job{Data: data, Bands: 4}), "has 5 channels")
	assert.ErrorContains(t, decode(Job{Data: data, Deep: true}), "raw=5")
}
