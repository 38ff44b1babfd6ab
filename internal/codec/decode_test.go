package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

func decode(job Job) error {
	job.Out = new(pixel.Image)
	return new(Decoder).Decode(&job)
}

func decoded(t testing.TB, job Job) *pixel.Image {
	t.Helper()
	job.Out = new(pixel.Image)
	require.NoError(t, new(Decoder).Decode(&job))
	return job.Out
}

func check(data []byte) error { return new(Decoder).Check(data) }

func written(t testing.TB, encode func(io.Writer, image.Image) error, img image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, encode(&out, img))
	return out.Bytes()
}

func encodeTIFF(w io.Writer, img image.Image) error { return tiff.Encode(w, img, nil) }
func encodeGIF(w io.Writer, img image.Image) error  { return gif.Encode(w, img, nil) }

// ramps returns an image whose red grows to the right, and whose green grows downwards.
func ramps(width, height int) *pixel.Image {
	var img pixel.Image
	img.Reset(width, height, 3)
	for i := range width * height {
		img.Uint8[3*i], img.Uint8[3*i+1] = uint8(i%width*4), uint8(i/width*4)
	}
	return &img
}

// tinyWebP is a lossless file of one transparent pixel: five codes of one symbol each.
const tinyWebP = "RIFF\x14\x00\x00\x00WEBPVP8L\x08\x00\x00\x00\x2f\x00\x00\x00\x10\x88\x88\x08"

// samples returns a small file of each format but DICOM.
func samples(t testing.TB) map[Format][]byte {
	img := image.NewGray(image.Rect(0, 0, 9, 5))
	files := map[Format][]byte{
		GIF: written(t, encodeGIF, img), BMP: written(t, bmp.Encode, img), TIFF: written(t, encodeTIFF, img), WebP: []byte(tinyWebP),
		PNM: []byte("P5 3 1 9\n\x00\x04\x09"),
	}
	for _, format := range []Format{JPEG, PNG} {
		var err error
		files[format], err = new(Encoder).Append(nil, ramps(37, 21), format, 95)
		require.NoError(t, err)
	}
	return files
}

// turned gives a JPEG file an EXIF orientation.
func turned(jpeg []byte, orientation int) []byte {
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"
	return slices.Concat(jpeg[:2], []byte(exif), []byte{byte(orientation), 0, 0, 0, 0, 0, 0}, jpeg[2:])
}

func TestSniff(t *testing.T) {
	for format, data := range samples(t) {
		assert.Equal(t, format, Sniff(data[:min(len(data), SniffLen)]))
		assert.True(t, HasImageExtension("a"+format.Extension()))
	}
	for _, text := range []string{"", "BM", "BMW,3 series,1998,petrol\n", "\x00\x00\x00\x14ftypmp42\x00\x00\x00\x00isom avif"} {
		assert.Equal(t, Unknown, Sniff([]byte(text)), text)
	}
	assert.True(t, HasImageExtension("a/IMG_1.HEIC"))
	assert.False(t, HasImageExtension("a.png/notes"))
	assert.False(t, HasImageExtension("a.bin"))
}

func TestRefusalsNameTheCause(t *testing.T) {
	huge := bytes.Clone(samples(t)[BMP])
	binary.LittleEndian.PutUint64(huge[18:], 100_000<<32|100_000)
	for _, c := range []struct {
		data    string
		kind    error
		message string
	}{
		{"", ErrMalformed, "the file is empty"},
		{"\n<!DOCTYPE HTML><title>404</title>", ErrMalformed, "an HTML page"},
		{"version https://git-lfs.github.com/spec/v1\n", ErrMalformed, "git lfs pull"},
		{"\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic", ErrUnsupported, "unsupported HEIC"},
		{"\x00\x00\x00\x18ftypmif1\x00\x00\x00\x00mif1avif", ErrUnsupported, "unsupported AVIF"},
		{"\xff\x0a\x00\x00", ErrUnsupported, "unsupported JPEG XL"},
		{"P2 1 1 9 10", ErrMalformed, "above the header's largest value"},
		{string(samples(t)[PNG][:60]), ErrMalformed, "damaged PNG: the file is cut short"},
		{string(huge), ErrTooLarge, "100000x100000 pixels, over the limit of 268435456"},
	} {
		for _, err := range []error{check([]byte(c.data)), decode(Job{Data: []byte(c.data)})} {
			assert.ErrorIs(t, err, c.kind)
			assert.ErrorContains(t, err, c.message)
		}
	}
}

func TestClaimedSizeIsNotAllocated(t *testing.T) {
	files, side := samples(t), "\x00\x3e" // 15,872 pixels, whose square is under the limit.
	entries := files[TIFF][binary.LittleEndian.Uint32(files[TIFF][4:])+2:]
	frame := bytes.LastIndex(files[GIF], []byte(",\x00\x00\x00\x00"))
	for _, place := range [][]byte{
		files[BMP][18:], files[BMP][22:], entries[8:], entries[12+8:], entries[7*12+8:],
		files[GIF][6:], files[GIF][8:], files[GIF][frame+5:], files[GIF][frame+7:],
	} {
		copy(place, side)
	}
	copy(files[JPEG][bytes.Index(files[JPEG], []byte("\xff\xc0"))+5:], "\x3e\x00\x3e\x00")
	files[PNM] = []byte("P2 15872 15872 9 0")
	for _, format := range []Format{BMP, TIFF, GIF, JPEG, PNM} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.ErrorIs(t, decode(Job{Data: files[format]}), ErrMalformed, format)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20), format)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for format, data := range samples(t) {
		require.NoError(t, check(data), format)
		for n := range data {
			require.ErrorIs(t, check(data[:n]), ErrMalformed, "%v cut at %d of %d", format, n, len(data))
		}
	}
}

func TestWrongJobsAreRefused(t *testing.T) {
	file := samples(t)[PNG]
	require.ErrorContains(t, decode(Job{Data: file, Crop: image.Rect(0, 0, 38, 1)}), "not a part of the 37x21 image")
	require.ErrorContains(t, decode(Job{Data: file, Shrink: 2}), "reduced scale")
}

func TestTransparencyShowsTheBackground(t *testing.T) {
	img := &image.NRGBA{Pix: []uint8{0, 0, 0, 0, 200, 100, 0, 51}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}
	for _, data := range [][]byte{written(t, png.Encode, img), written(t, encodeTIFF, img)} {
		assert.Equal(t, []uint8{255, 255, 255, 244, 224, 204}, decoded(t, Job{Data: data}).Uint8)
		assert.Equal(t, []uint8{0, 0, 255, 40, 20, 204}, decoded(t, Job{Data: data, Background: pixel.NewBackground(0, 0, 255)}).Uint8)
	}
}

func TestPremultipliedAlpha(t *testing.T) {
	// Writers round, so a colour may exceed its alpha.
	img := &image.RGBA{Pix: []uint8{40, 20, 0, 51, 60, 0, 0, 51}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}
	assert.Equal(t, []uint8{244, 224, 204, 255, 204, 204}, decoded(t, Job{Data: written(t, encodeTIFF, img)}).Uint8)
}

func TestGIFFrameLiesOnItsScreen(t *testing.T) {
	palette := color.Palette{color.Black}
	var out bytes.Buffer
	require.NoError(t, gif.EncodeAll(&out, &gif.GIF{
		Image: []*image.Paletted{image.NewPaletted(image.Rect(1, 1, 2, 2), palette)}, Delay: []int{0},
		Config: image.Config{Width: 3, Height: 2, ColorModel: palette},
	}))
	require.Equal(t, []uint8{255, 255, 255, 255, 0, 255}, decoded(t, Job{Data: out.Bytes(), Gray: true}).Uint8)
}

// runsBMP has 4x2 pixels and two shades. Its lower row is a run and a skip, and its upper row has literals.
var runsBMP = "BM\x00\x00\x00\x00\x00\x00\x00\x00\x3e\x00\x00\x00" + "\x28\x00\x00\x00" +
	"\x04\x00\x00\x00\x02\x00\x00\x00\x01\x00\x04\x00\x02" + string(make([]byte, 23)) + "\x03\x03\x03\x00\x09\x09\x09\x00" +
	"\x01\x10" + "\x00\x02\x00\x01" + "\x00\x03\x10\x10" + "\x00\x01"

func TestSmallFilesDecodeToTheirShades(t *testing.T) {
	const bareGIF = "GIF89a\x01\x00\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02\x5c\x01\x00;"
	for data, want := range map[string][]uint8{
		runsBMP:                 {3, 9, 3, 9, 9, 3, 3, 3},
		bareGIF:                 {3},
		"P1 3 1 0 10":           {255, 0, 255},
		"P4 3 1\n\x40":          {255, 0, 255},
		"P2 3 1 2\r\n0 1 2":     {0, 128, 255},
		"P5 1 1 1023\n\x02\x00": {128},
	} {
		assert.Equal(t, want, decoded(t, Job{Data: []byte(data), Gray: true}).Uint8, data)
	}
}

func TestXMPTurnsOnlyWhereEXIFIsSilent(t *testing.T) {
	exif := turned([]byte("  "), 3)[6:]
	assert.Equal(t, 6, orientation(nil, []byte(`<a tiff:Orientation="6"/>`)))
	assert.Equal(t, 3, orientation(exif, []byte(`<tiff:Orientation>6</tiff:Orientation>`)))
	assert.Equal(t, 1, orientation(nil, []byte(`<a tiff:Orientation="x"/>`)))
}

func TestDeepKeepsSixteenBits(t *testing.T) {
	img := &image.Gray16{Pix: []uint8{0x12, 0x34, 0xff, 0x01}, Stride: 4, Rect: image.Rect(0, 0, 2, 1)}
	for _, data := range [][]byte{written(t, png.Encode, img), written(t, encodeTIFF, img)} {
		assert.Equal(t, []uint8{0x12, 0xff}, decoded(t, Job{Data: data, Gray: true}).Uint8)
		deep := decoded(t, Job{Data: data, Deep: true})
		assert.Equal(t, []uint16{0x1234, 0x1234, 0x1234, 0xff01, 0xff01, 0xff01}, deep.Uint16)

		stored, err := new(Encoder).Append(nil, deep, Sniff(data), 0)
		require.NoError(t, err)
		assert.Equal(t, []uint16{0x1234, 0xff01}, decoded(t, Job{Data: stored, Deep: true, Gray: true}).Uint16)
	}
}

func TestGrayOfFewBitsIsOneBand(t *testing.T) {
	data := written(t, png.Encode, &image.Paletted{Pix: []uint8{0, 3, 2}, Stride: 3, Rect: image.Rect(0, 0, 3, 1), Palette: slices.Repeat(color.Palette{color.Black}, 4)})
	const colorTypeAt, checksumAt = 25, 29
	data[colorTypeAt] = 0 // The indexes become shades of two bits.
	binary.BigEndian.PutUint32(data[checksumAt:], crc32.ChecksumIEEE(data[12:checksumAt]))
	assert.Equal(t, []float32{0, 3, 2}, decoded(t, Job{Data: data, Bands: 1}).Float32)
}

// The ramps tell which stored pixels a shrunk one was made of.
func TestShrunkGridLiesWhereTheHeaderSays(t *testing.T) {
	for orientation := 1; orientation <= 8; orientation++ {
		data := turned(samples(t)[JPEG], orientation)
		h, err := ReadHeader(data)
		require.NoError(t, err)
		require.Equal(t, orientation, h.Orientation)
		whole, shrunk := decoded(t, Job{Data: data}), decoded(t, Job{Data: data, Shrink: 4})
		size, origin := h.Shrunk(4)
		require.Equal(t, size, shrunk.Bounds().Max)
		for c := range 2 {
			x, y := origin.X+2*4, origin.Y+2*4
			mean := (float64(whole.Row(y + 1)[3*(x+1)+c]) + float64(whole.Row(y + 2)[3*(x+2)+c])) / 2
			require.InDelta(t, mean, shrunk.Row(2)[3*2+c], 3, "orientation %d", orientation)
		}
		requireCropsAgree(t, Job{Data: data, Shrink: 2, Gray: true})
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	files := samples(t)
	images := [][]byte{files[PNG], files[JPEG], turned(files[JPEG], 6)}
	var jobs []Job
	for _, data := range images {
		jobs = append(jobs, Job{Data: data, Out: new(pixel.Image)}, Job{Data: data, Gray: true, Out: new(pixel.Image)})
	}
	var d Decoder
	var e Encoder
	stored := make([]byte, 0, 1<<16)
	require.Zero(t, testing.AllocsPerRun(3, func() {
		for i := range jobs {
			_, _ = d.Decode(&jobs[i]), d.Check(jobs[i].Data)
		}
		_, _ = e.Append(stored, jobs[0].Out, JPEG, 90)
	}))
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Add(turned(samples(f)[JPEG], 7))
	f.Add([]byte("P1 #\n2 2 0110"))
	f.Add([]byte(runsBMP))
	d, out := Decoder{MaxPixels: 1 << 16}, new(pixel.Image)
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, checked := d.Decode(&Job{Data: data, Deep: true, Out: out}), d.Check(data)
		if checked == nil && errors.Is(decoded, ErrUnsupported) { // It needs Job.Bands.
			return
		}
		require.Equal(t, checked == nil, decoded == nil, "Check says %v, and Decode says %v", checked, decoded)
		require.NotContains(t, fmt.Sprint(checked), "the decoder failed")
		if h, _ := ReadHeader(data); checked == nil {
			require.Equal(t, image.Rect(0, 0, h.Width, h.Height), out.Bounds())
		}
	})
}
