package png

import "github.com/tfshard/tfshard/internal/kernel/pixel"

// A pass holds the pixels at (x + i·dx, y + j·dy), as an image of its own.
type pass struct{ x, y, dx, dy int }

var (
	onePass = []pass{{0, 0, 1, 1}}
	adam7   = []pass{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
)

func (h *Header) passes() []pass {
	if h.interlaced {
		return adam7
	}
	return onePass
}

// layout returns the size of a pass, and the bytes of a row with its filter's
// number. A pass with no columns has no rows.
func (p pass) layout(h *Header) (width, height, stride int) {
	if h.Width <= p.x || h.Height <= p.y {
		return 0, 0, 1
	}
	width, height = (h.Width-p.x-1)/p.dx+1, (h.Height-p.y-1)/p.dy+1
	return width, height, 1 + h.rowBytes(width)
}

// place puts the pixels of a pass into the whole image, and returns that.
func (d *Decoder) place(h *Header, p pass, src *pixel.Image) pixel.Image {
	if h.Depth == 16 {
		scatter[uint16](&d.whole, h, p, src)
	} else {
		scatter[uint8](&d.whole, h, p, src)
	}
	return d.whole
}

func scatter[T pixel.Integer](dst *pixel.Image, h *Header, p pass, src *pixel.Image) {
	n := src.Channels
	if p == adam7[0] {
		pixel.Reset[T](dst, h.Width, h.Height, n)
	}
	for y := range src.Height {
		from, to := pixel.Row[T](src, y), pixel.Row[T](dst, p.y+y*p.dy)[p.x*n:]
		if p.dx == 1 {
			copy(to, from)
			continue
		}
		for c := range n {
			for i := c; i < len(from); i += n {
				to[(i-c)*p.dx+c] = from[i]
			}
		}
	}
}
