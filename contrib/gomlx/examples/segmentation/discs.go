package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

const side = 24

// drawDiscs writes files such as images/train/7.png and masks/train/7.png, and the same ones each time.
func drawDiscs(folder string) error {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		name := fmt.Sprintf("train/%d.png", n)
		if n%5 == 0 {
			name = fmt.Sprintf("val/%d.png", n)
		}
		picture, mask := scene(random)
		if err := errors.Join(save(filepath.Join(folder, "images", name), picture), save(filepath.Join(folder, "masks", name), mask)); err != nil {
			return err
		}
	}
	return nil
}

// scene has a disc of each class, under so much noise that one pixel says little.
func scene(random *rand.Rand) (*image.RGBA, *image.Gray) {
	mask := image.NewGray(image.Rect(0, 0, side, side))
	for class := uint8(1); class < classes; class++ {
		x, y, radius := random.IntN(side), random.IntN(side), 6+5*random.Float64()
		for i := range mask.Pix {
			if math.Hypot(float64(i%side-x), float64(i/side-y)) < radius {
				mask.Pix[i] = class
			}
		}
	}
	picture := image.NewRGBA(mask.Rect)
	for i, class := range mask.Pix {
		colour := [classes][3]int{{40, 40, 40}, {100, 40, 40}, {40, 100, 40}}[class]
		for channel, level := range colour {
			picture.Pix[4*i+channel] = uint8(level + random.IntN(150))
		}
		picture.Pix[4*i+3] = 255
	}
	return picture, mask
}

func save(name string, picture image.Image) error {
	var file bytes.Buffer
	return errors.Join(png.Encode(&file, picture), os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, file.Bytes(), 0o644))
}
