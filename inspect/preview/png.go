package preview

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"

	"github.com/disintegration/imaging"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// The measures of a sheet, in pixels.
const (
	sheetWidth    = 1200 // It bounds a row of tiles, and so a tile's longer side.
	gap, border   = 12, 1
	minTileWidth  = 120
	captionHeight = 50
)

var paper, frame, ink, faint, alarm = color.Gray{0xee}, color.Gray{0xbb}, color.Gray{0x10}, color.Gray{0x60}, color.RGBA{0xc0, 0x10, 0x10, 0xff}

// png returns the contact sheet. Its font has Latin, Greek and Cyrillic; other characters show as their code points.
func (s *Sheet) png() (_ []byte, err error) {
	var p pen
	if p.large, err = newFace(gomono.TTF, 15); err != nil { // Its 0, O, 1, l and I differ.
		return nil, err
	}
	if p.small, err = newFace(goregular.TTF, 11); err != nil {
		return nil, err
	}
	// Pasting copies the background, so each row is made alone and added below the others.
	rows, width := s.rows()
	sheet := imaging.New(width, gap-border, paper)
	for _, tiles := range rows {
		row := p.drawRow(tiles, width)
		sheet.Pix, sheet.Rect.Max.Y = append(sheet.Pix, row.Pix...), sheet.Rect.Max.Y+row.Rect.Dy()
	}
	var pixels pixel.Image
	pixels.Reset(width, sheet.Rect.Dy(), 3)
	pixel.Flatten(pixels.Uint8, sheet.Pix, pixel.NewBackground(paper.Y, paper.Y, paper.Y))
	file, err := new(codec.Encoder).Append(nil, &pixels, codec.PNG, 0)
	if err != nil {
		return nil, err
	}
	return signPNG(file), nil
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

func cellWidth(t *tile) int { return max(t.Image.Rect.Dx(), minTileWidth) }

// rows breaks the tiles into rows, like words, and returns the width of the sheet.
func (s *Sheet) rows() (rows [][]*tile, width int) {
	used := 0
	for i, t := range s.Tiles {
		if i == 0 || s.StartsRow(i) || used+cellWidth(t) > gap+sheetWidth {
			rows, used = append(rows, nil), gap
		}
		rows[len(rows)-1], used = append(rows[len(rows)-1], t), used+cellWidth(t)+gap
		width = max(width, used)
	}
	return rows, width
}

// pen draws with a font for labels and one for all else.
type pen struct{ large, small font.Face }

// drawRow stands the pictures on one line, with their captions below it.
func (p pen) drawRow(tiles []*tile, width int) *image.NRGBA {
	left, bottom := gap, 0
	for _, t := range tiles {
		bottom = max(bottom, border+t.Image.Rect.Dy())
	}
	row := imaging.New(width, bottom+captionHeight+gap-border, paper)
	for _, t := range tiles {
		area := t.Image.Rect.Add(image.Pt(left, bottom-t.Image.Rect.Dy()))
		fill(row, area.Inset(-border), frame)
		row = imaging.Paste(row, t.Image, area.Min)
		for _, b := range t.Boxes {
			p.drawBox(row.SubImage(area).(*image.NRGBA), b)
		}
		label, shade := t.Label, color.Color(ink)
		if t.Err != nil {
			label, shade = "unreadable", alarm
		}
		write(row, label, p.large, shade, left, bottom+17, cellWidth(t))
		write(row, t.Key, p.small, faint, left, bottom+32, cellWidth(t))
		write(row, t.Detail, p.small, faint, left, bottom+45, cellWidth(t))
		left += cellWidth(t) + gap
	}
	return row
}

func (p pen) drawBox(on *image.NRGBA, b box) {
	const line, tagHeight = 2, 14
	at := func(x, y float32) image.Point {
		return on.Rect.Min.Add(image.Pt(int(x*float32(on.Rect.Dx())+0.5), int(y*float32(on.Rect.Dy())+0.5)))
	}
	from, to, tint := at(b.X, b.Y), at(b.X+b.Width, b.Y+b.Height), colorOf(b.Shade)
	fill(on, image.Rect(from.X, from.Y, to.X, from.Y+line), tint)
	fill(on, image.Rect(from.X, to.Y-line, to.X, to.Y), tint)
	fill(on, image.Rect(from.X, from.Y, from.X+line, to.Y), tint)
	fill(on, image.Rect(to.X-line, from.Y, to.X, to.Y), tint)
	if b.Name != "" {
		name, top := fit(b.Name, p.small, on.Rect.Dx()), max(from.Y-tagHeight, on.Rect.Min.Y)
		fill(on, image.Rect(from.X, top, from.X+font.MeasureString(p.small, name).Ceil()+2*line, top+tagHeight), tint)
		write(on, name, p.small, ink, from.X+line, top+tagHeight-3, on.Rect.Dx())
	}
}

func fill(on draw.Image, area image.Rectangle, with color.Color) {
	draw.Draw(on, area, image.NewUniform(with), image.Point{}, draw.Src)
}

func write(on draw.Image, text string, face font.Face, with color.Color, left, baseline, width int) {
	(&font.Drawer{Dst: on, Src: image.NewUniform(with), Face: face, Dot: fixed.P(left, baseline)}).DrawString(fit(text, face, width))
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
