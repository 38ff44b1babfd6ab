// Package digits draws the images that the examples learn to read.
package digits

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
	"golang.org/x/image/font/gofont/goitalic"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobolditalic"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

const (
	// LabelPattern finds the label in a file's name.
	LabelPattern = `^[^_]+`

	height = 28
	margin = 5  // On the left and on the right.
	pitch  = 18 // The most that a digit takes of the width.
)

// Draw writes noisy lines of one to maxDigits digits, named like 4071_12.png.
// The folder "train" gets count of them, and "test" a fifth as many others.
// The same arguments give the same files.
func Draw(folder string, count, maxDigits int) error {
	faces, err := loadFaces()
	if err != nil {
		return err
	}
	p := pen{faces, rand.New(rand.NewPCG(1, 2))}
	if err := p.fill(filepath.Join(folder, "train"), count, maxDigits); err != nil {
		return err
	}
	return p.fill(filepath.Join(folder, "test"), count/5, maxDigits)
}

func loadFaces() (faces []font.Face, err error) {
	for _, file := range [][]byte{goregular.TTF, goitalic.TTF, gobold.TTF, gobolditalic.TTF, gomono.TTF, gomonobolditalic.TTF} {
		outlines, err := opentype.Parse(file)
		if err != nil {
			return nil, err
		}
		for size := 19.0; size <= 26; size++ {
			face, err := opentype.NewFace(outlines, &opentype.FaceOptions{Size: size, DPI: 72})
			if err != nil {
				return nil, err
			}
			faces = append(faces, face)
		}
	}
	return faces, nil
}

type pen struct {
	faces  []font.Face
	random *rand.Rand
}

func (p pen) fill(folder string, count, maxDigits int) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for i := range count {
		text := make([]byte, 1+p.random.IntN(maxDigits))
		for j := range text {
			text[j] = '0' + byte(p.random.IntN(10))
		}
		var file bytes.Buffer
		if err := png.Encode(&file, p.line(text)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s_%d.png", text, i)), file.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// line gives each digit its own face, gap and baseline.
func (p pen) line(text []byte) image.Image {
	paper := image.NewGray(image.Rect(0, 0, 2*margin+pitch*len(text), height))
	draw.Draw(paper, paper.Rect, image.NewUniform(color.Gray{Y: uint8(195 + p.random.IntN(60))}), image.Point{}, draw.Src)
	drawer := font.Drawer{Dst: paper, Src: image.NewUniform(color.Gray{Y: uint8(p.random.IntN(90))})}
	drawer.Dot.X = p.between(margin-2, margin+3)
	for i := range text {
		drawer.Face, drawer.Dot.Y = p.faces[p.random.IntN(len(p.faces))], p.between(21, 26)
		drawer.Dot.X += p.between(0, 2)
		drawer.DrawBytes(text[i : i+1])
	}
	for i, level := range paper.Pix {
		paper.Pix[i] = uint8(min(max(float64(level)+20*p.random.NormFloat64(), 0), 255))
	}
	return paper
}

// between draws a distance in pixels, with a fraction.
func (p pen) between(low, high int) fixed.Int26_6 {
	return fixed.I(low) + fixed.Int26_6(p.random.Int32N(int32(fixed.I(high-low))))
}
