package kernel

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Bend leads from places in a result to places in a source of the same size, by a
// projective map and then a shift that varies from place to place. Places count from the corner.
type Bend struct {
	size    image.Point
	back    Projection
	spacing int       // Rows of the result from one row of shifts to the next.
	shifts  []float32 // Each row has the shifts across for all columns, and then those down.
}

// A Projection takes x, y to u/w, v/w, where its rows give u, v and w from x, y and 1.
type Projection [3][3]float64

// Point returns where a point goes.
func (p *Projection) Point(x, y float64) (float64, float64) {
	row := func(i int) float64 { return float64(p[i][0]*x) + float64(p[i][1]*y) + p[i][2] }
	return row(0) / row(2), row(1) / row(2)
}

// Inverse returns the projection that leads back.
func (p *Projection) Inverse() (back Projection) {
	for i := range 9 {
		a, b, j, k := &p[(i%3+1)%3], &p[(i%3+2)%3], (i/3+1)%3, (i/3+2)%3
		back[i/3][i%3] = float64(a[j]*b[k]) - float64(a[k]*b[j])
	}
	return back
}

// bendStep is the number of pixels that the vector form makes at once.
const bendStep = 8

// Reset makes a bend with shifts of zero. They are given for every row whose number is a multiple
// of spacing, up to one beyond the last, and those of the rows between are interpolated.
func (b *Bend) Reset(size image.Point, back Projection, spacing int) {
	b.size, b.back, b.spacing = size, back, spacing
	b.shifts = pixel.Resize(b.shifts, 2*b.Rows()*roundUp(size.X, bendStep))
	clear(b.shifts)
}

// Rows returns the number of rows of shifts.
func (b *Bend) Rows() int { return (b.size.Y-1)/b.spacing + 2 }

// Shifts returns a row of the shifts across, for axis 0, or down.
func (b *Bend) Shifts(row, axis int) []float32 {
	return b.shifts[(2*row+axis)*roundUp(b.size.X, bendStep):][:b.size.X]
}

// shift returns the shifts of the pixel that holds a place, or that is nearest to it.
func (b *Bend) shift(x, y float64) (across, down float64) {
	column, row := min(max(int(x), 0), b.size.X-1), min(max(int(y), 0), b.size.Y-1)
	along := func(axis int) float64 {
		above, below := b.Shifts(row/b.spacing, axis), b.Shifts(row/b.spacing+1, axis)
		return float64(lerp(above[column], below[column], float32(row%b.spacing)/float32(b.spacing)))
	}
	return along(0), along(1)
}

// Back returns the place in the source that a place in the result shows.
func (b *Bend) Back(x, y float64) (float64, float64) {
	across, down := b.shift(x, y)
	x, y = b.back.Point(x, y)
	return x + across, y + down
}

// Forward returns the place in the result that shows a place in the source. It finds the shift there by trial.
func (b *Bend) Forward(x, y float64) (toX, toY float64) {
	const trials = 8
	forward := b.back.Inverse()
	toX, toY = forward.Point(x, y)
	for range trials {
		across, down := b.shift(toX, toY)
		nextX, nextY := forward.Point(x-across, y-down)
		if nextX == toX && nextY == toY {
			break
		}
		toX, toY = (toX+nextX)/2, (toY+nextY)/2 // Half a step settles where a whole one would swing.
	}
	return toX, toY
}

func lerp(a, b, fraction float32) float32 { return a + float32((b-a)*fraction) }

// bendRow describes the places of one row in a source with a border. The assembly reads its fields in this order.
type bendRow struct {
	slopes, origins [3]float32 // Of u, v and w along the row.
	limits          [2]float32 // The first column and row of the far border.
	between         float32    // How far the row lies from one row of shifts to the next.
	bias            float32    // From a place to the pixel of the bordered source that is at or before it.
	fraction        int32      // The bits of a place's fraction that count.
	stride          int32
	plane           int64 // Floats from a shift across to the same pixel's shift down.
}

// place returns the pixel of the source for column x along an axis, and the fraction beyond it.
func (r *bendRow) place(shifts []float32, x, axis int) (pixel int, fraction int32) {
	along := func(i int) float32 { return float32(r.slopes[i]*float32(x)) + r.origins[i] }
	at := x + axis*int(r.plane)
	place := along(axis)/along(2) + lerp(shifts[at], shifts[at+2*int(r.plane)], r.between) + r.bias
	if !(place > 0) { // It may be NaN.
		place = 0
	}
	fixed := int32(min(place, r.limits[axis]) * (1 << placeBits))
	return int(fixed >> placeBits), fixed & r.fraction
}

// Bend makes dst the bend of an 8-bit or float32 image, with fill all around it. Unless nearest is set, four pixels are blended.
func (w *Warper) Bend(dst, src *Image, b *Bend, nearest bool, fill float32) {
	const room = 8 // The vector form reads so many bytes at a place.
	Frame(&w.padded, src, image.Rect(-1, -1, src.Width+1+room, src.Height+2), fill)
	r := &w.bendRow
	*r = bendRow{
		limits: [2]float32{float32(src.Width + 1), float32(src.Height + 1)}, bias: 0.5, fraction: 1<<placeBits - 1,
		stride: int32(w.padded.Stride), plane: int64(roundUp(src.Width, bendStep)),
	}
	if nearest {
		r.bias, r.fraction = 1, 0
	}
	if dst.Reset(src.Width, src.Height, src.Channels); len(src.Float32) > 0 {
		pixel.Reset[float32](dst, src.Width, src.Height, src.Channels)
	}
	w.rows = pixel.Resize(w.rows, dst.Stride+vector)
	// The vector form holds places in the source in 32 bits.
	vectors := cpu.Has(cpu.Bend) && len(src.Uint8) > 0 && int64(len(w.padded.Uint8)) < 1<<31
	for y := range dst.Height {
		for i, row := range b.back {
			r.slopes[i], r.origins[i] = float32(row[0]), float32(float64(row[0]/2)+float64(row[1]*(float64(y)+0.5))+row[2])
		}
		r.between = float32(y%b.spacing) / float32(b.spacing)
		switch shifts := b.shifts[y/b.spacing*2*int(r.plane):]; {
		case vectors && src.Channels == 1:
			bendGrayAsm(&w.rows[0], &w.padded.Uint8[0], dst.Width, &shifts[0], &r.slopes[0])
			copy(dst.Row(y), w.rows)
		case vectors && src.Channels == 3:
			bendRGBAsm(&w.rows[0], &w.padded.Uint8[0], dst.Width, &shifts[0], &r.slopes[0])
			copy(dst.Row(y), w.rows)
		default:
			r.draw(dst, y, &w.padded, shifts)
		}
	}
}

func (r *bendRow) draw(dst *Image, y int, src *Image, shifts []float32) {
	const one, dropped = 1 << placeBits, 5 // So many bits are dropped between the passes, to leave 15.
	right, below := src.Channels, src.Stride
	for x := range dst.Width {
		column, across := r.place(shifts, x, 0)
		row, down := r.place(shifts, x, 1)
		for c := range src.Channels {
			from, to := row*below+column*right+c, y*dst.Stride+x*right+c
			if len(src.Float32) > 0 {
				p, across, down := src.Float32[from:], float32(across)/one, float32(down)/one
				dst.Float32[to] = lerp(lerp(p[0], p[right], across), lerp(p[below], p[below+right], across), down)
				continue
			}
			p := src.Uint8[from:]
			upper := (int32(p[0])*(one-across) + int32(p[right])*across) >> dropped
			lower := (int32(p[below])*(one-across) + int32(p[below+right])*across) >> dropped
			dst.Uint8[to] = uint8((upper*(one-down) + lower*down + one*one>>dropped/2) >> (2*placeBits - dropped))
		}
	}
}
