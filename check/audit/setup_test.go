package audit_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"testing"
	"testing/fstest"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/source"
)

// scene is overlapping rectangles of many sizes, which have about the spectrum of a photo.
func scene(seed, width, height int) *image.NRGBA {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	picture := imaging.New(width, height, color.Gray{Y: 128})
	for i := range 150 {
		corner, side := image.Pt(random.IntN(width), random.IntN(height)), 3+width*4/(i+8)
		shade := color.NRGBA{uint8(random.IntN(256)), uint8(random.IntN(256)), uint8(random.IntN(256)), 255}
		draw.Draw(picture, image.Rectangle{corner, corner}.Inset(-side/2), image.NewUniform(shade), image.Point{}, draw.Src)
	}
	return picture
}

func written(text string, on image.Image) image.Image {
	picture := imaging.Clone(on)
	(&font.Drawer{Dst: picture, Src: image.Black, Face: basicfont.Face7x13, Dot: fixed.P(4, 14)}).DrawString(text)
	return picture
}

func scaled(picture image.Image, factor float64) image.Image {
	return imaging.AdjustFunc(picture, func(c color.NRGBA) color.NRGBA {
		scale := func(level uint8) uint8 { return uint8(min(255, factor*float64(level))) }
		return color.NRGBA{scale(c.R), scale(c.G), scale(c.B), 255}
	})
}

type folder fstest.MapFS

func (f folder) jpeg(t *testing.T, name string, picture image.Image, quality int) {
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, picture, &jpeg.Options{Quality: quality}))
	f[name] = &fstest.MapFile{Data: file.Bytes()}
}

func (f folder) png(t *testing.T, name string, picture image.Image) {
	var file bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture))
	f[name] = &fstest.MapFile{Data: file.Bytes()}
}

func (f folder) audit(t *testing.T, options source.Options) *audit.Report {
	report, err := audit.Source(t.Context(), source.FS(fstest.MapFS(f), options), audit.Options{Pictures: true})
	require.NoError(t, err)
	return report
}

// findings returns the keys of each case that was found, or the name of its class.
func findings(report *audit.Report) map[string][]string {
	found := map[string][]string{}
	for _, f := range report.Findings() {
		for _, group := range f.Groups {
			keys := ""
			for _, s := range group {
				keys += " " + s.Key
			}
			found[f.Name] = append(found[f.Name], keys[1:])
		}
		for _, s := range f.Samples {
			found[f.Name] = append(found[f.Name], s.Key)
		}
		for _, scarce := range f.Scarce {
			found[f.Name] = append(found[f.Name], scarce.Name)
		}
	}
	return found
}
