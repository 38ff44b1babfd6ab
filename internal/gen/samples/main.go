// Command samples draws the project's sample images: lines of digits, each
// named after what it shows.
package main

//go:generate go run . ../../../examples/samples/digits

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

func main() {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 24 {
		text := fmt.Sprint(random.IntN([]int{1e3, 1e4, 1e5}[i%3]))
		var file bytes.Buffer
		// With no compression the bytes do not depend on Go's version.
		if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, line(text, random)); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(os.Args[1], fmt.Sprintf("%s_%02d.png", text, i)), file.Bytes(), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func line(text string, random *rand.Rand) image.Image {
	shade := func(least int) color.Color {
		channel := func() uint8 { return uint8(least + random.IntN(64)) }
		return color.RGBA{channel(), channel(), channel(), 255}
	}
	paper, ink := shade(192), shade(0)
	picture := image.NewPaletted(image.Rect(0, 0, 56, 20), color.Palette{paper, ink})
	pen := font.Drawer{Dst: picture, Src: image.NewUniform(ink), Face: inconsolata.Bold8x16}
	for i, digit := range text {
		pen.Dot = fixed.P(3+10*i, 13+random.IntN(4))
		pen.DrawString(string(digit))
	}
	return picture
}
