package preview

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"

	xdraw "golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// The measures of a sheet, in pixels.
const (
	gap           = 12
	minTileWidth  = 120
	captionHeight = 50
)

var paper, ink, faint, alarm = color.Gray{0xee}, color.Gray{0x10}, color.Gray{0x60}, color.RGBA{0xc0, 0x10, 0x10, 0xff}

// PNG returns the contact sheet. Its font has Latin, Greek and Cyrillic; other characters show as their code points.
func (s *Sheet) PNG() ([]byte, error) {
	cells, bounds := s.layOut()
	c := canvas{RGBA: image.NewRGBA(bounds)}
	var err error
	if c.large, err = newFace(gomono.TTF, 15); err != nil { // Its 0, O, 1, l and I differ.
		return nil, err
	}
	if c.small, err = newFace(goregular.TTF, 11); err != nil {
		return nil, err
	}
	c.fill(bounds, paper)
	for i, tile := range s.Tiles {
		c.drawTile(tile, cells[i])
	}
	var file bytes.Buffer
	if err := png.Encode(&file, c.RGBA); err != nil {
		return nil, err
	}
	return signPNG(file.Bytes()), nil
}

func newFace(file []byte, size float64) (font.Face, error) {
	parsed, err := opentype.Parse(file)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72, Hinting: font.HintingFull})
}

// signPNG puts the signature in a text chunk after the header.
func signPNG(file []byte) []byte {
	const headerEnd = 33
	content := []byte("tEXtSoftware\x00" + signature)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content)-4)), content...)
	return slices.Insert(file, headerEnd, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(content))...)
}

// layOut sets the tiles in rows, like words, with each row's captions on one line. A cell is the room above a caption.
func (s *Sheet) layOut() (cells []image.Rectangle, bounds image.Rectangle) {
	next, rowStart := image.Pt(gap, gap), 0
	for i, tile := range s.Tiles {
		size := image.Pt(max(tile.Image.Rect.Dx(), minTileWidth), tile.Image.Rect.Dy())
		if next.X+size.X > gap+sheetWidth {
			next, rowStart = image.Pt(gap, bounds.Max.Y), i
		}
		cells = append(cells, image.Rectangle{next, next.Add(size)})
		bounds = bounds.Union(image.Rectangle{Max: cells[i].Max.Add(image.Pt(gap, captionHeight+gap))})
		for n := rowStart; n <= i; n++ {
			cells[n].Max.Y = bounds.Max.Y - captionHeight - gap
		}
		next.X += size.X + gap
	}
	return cells, bounds
}

type canvas struct {
	*image.RGBA
	large, small font.Face
}

func (c canvas) fill(area image.Rectangle, with color.Color) {
	xdraw.Draw(c.RGBA, area, image.NewUniform(with), image.Point{}, xdraw.Src)
}

func (c canvas) drawTile(tile *Tile, cell image.Rectangle) {
	area := tile.Image.Rect.Add(image.Pt(cell.Min.X, cell.Max.Y-tile.Image.Rect.Dy()))
	c.fill(area.Inset(-1), color.Gray{0xbb})
	xdraw.Draw(c.RGBA, area, tile.Image, image.Point{}, xdraw.Over)
	within := canvas{c.SubImage(area).(*image.RGBA), c.large, c.small}
	for _, box := range tile.Boxes {
		within.drawBox(box)
	}
	if tile.Err != nil {
		c.write("unreadable", c.large, alarm, cell.Min.X, cell.Max.Y+17, cell.Dx())
	} else {
		c.write(tile.Label, c.large, ink, cell.Min.X, cell.Max.Y+17, cell.Dx())
	}
	c.write(tile.Key, c.small, faint, cell.Min.X, cell.Max.Y+32, cell.Dx())
	c.write(tile.Detail, c.small, faint, cell.Min.X, cell.Max.Y+45, cell.Dx())
}

func (c canvas) drawBox(box Box) {
	const line, tagHeight = 2, 14
	at := func(x, y float32) image.Point {
		return c.Rect.Min.Add(image.Pt(int(x*float32(c.Rect.Dx())+0.5), int(y*float32(c.Rect.Dy())+0.5)))
	}
	from, to, tint := at(box.X, box.Y), at(box.X+box.Width, box.Y+box.Height), colorOf(box.Class)
	c.fill(image.Rect(from.X, from.Y, to.X, from.Y+line), tint)
	c.fill(image.Rect(from.X, to.Y-line, to.X, to.Y), tint)
	c.fill(image.Rect(from.X, from.Y, from.X+line, to.Y), tint)
	c.fill(image.Rect(to.X-line, from.Y, to.X, to.Y), tint)
	if box.Name != "" {
		name, top := fit(box.Name, c.small, c.Rect.Dx()), max(from.Y-tagHeight, c.Rect.Min.Y)
		c.fill(image.Rect(from.X, top, from.X+font.MeasureString(c.small, name).Ceil()+2*line, top+tagHeight), tint)
		c.write(name, c.small, ink, from.X+line, top+tagHeight-3, c.Rect.Dx())
	}
}

func (c canvas) write(text string, face font.Face, with color.Color, left, baseline, width int) {
	(&font.Drawer{Dst: c.RGBA, Src: image.NewUniform(with), Face: face, Dot: fixed.P(left, baseline)}).DrawString(fit(text, face, width))
}

// fit spells out the characters that a face lacks, and ends a text that is too wide with an ellipsis.
func fit(text string, face font.Face, width int) string {
	var shown strings.Builder
	used, beforeEllipsis, ellipsis := fixed.I(0), 0, font.MeasureString(face, "…")
	for _, char := range text {
		piece := string(char)
		if _, has := face.GlyphAdvance(char); !has {
			piece = fmt.Sprintf("<%04X>", char)
		}
		if used += font.MeasureString(face, piece); used > fixed.I(width) {
			return shown.String()[:beforeEllipsis] + "…"
		}
		if shown.WriteString(piece); used+ellipsis <= fixed.I(width) {
			beforeEllipsis = shown.Len()
		}
	}
	return shown.String()
}
