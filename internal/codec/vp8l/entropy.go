package vp8l

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var errShort = errors.New("the lossless data ends before the last row")

// A group holds the codes for some blocks of an image. Green's symbols go on to
// the lengths of copies, and then to the places in the cache. The kernel relies on this layout.
type group struct {
	green, red, blue, alpha, distance code
	lengths                           *lengthTables
}

// A cache holds recent colours by their hash.
type cache struct {
	_      uint32 // The kernel reads this in place of a colour that it does not need.
	colors [1 << maxCacheBits]uint32
	shift  uint8
}

func (c *cache) add(color uint32) {
	c.colors[uint64(color*0x1e35a7bd)>>(c.shift&63)%(1<<maxCacheBits)] = color
}

// A grid has a value for each square block of an image.
type grid struct {
	values        []uint32
	bits, columns int // A block's side is 1<<bits.
}

func (g *grid) row(y int) []uint32 { return g.values[y>>g.bits*g.columns:][:g.columns] }

func blocks(pixels, bits int) int { return (pixels + 1<<bits - 1) >> bits }

func (d *Decoder) readGrid(g *grid, width, height int) error {
	g.bits = 2 + d.input.number(3)
	g.columns = blocks(width, g.bits)
	g.values = pixel.Resize(g.values, g.columns*blocks(height, g.bits))
	return d.readImage(g.values, g.columns, len(g.values), false)
}

// readImage reads the codes of an image, and then at least its first wanted pixels.
func (d *Decoder) readImage(pixels []uint32, width, wanted int, main bool) error {
	r, cacheBits, cacheSize := &d.input, 0, 0
	if r.flag() {
		cacheBits = r.number(4)
		if cacheSize = 1 << cacheBits; cacheBits < 1 || cacheBits > maxCacheBits {
			return errors.New("invalid size of the colour cache")
		}
	}
	choices, groups := grid{values: []uint32{0}, bits: sideBits, columns: 1}, uint16(0)
	if main && r.flag() {
		if err := d.readGrid(&d.choices, width, len(pixels)/width); err != nil {
			return err
		}
		choices = d.choices
	}
	for _, v := range choices.values {
		groups = max(groups, uint16(v>>8))
	}
	d.groups, d.codes.tables = d.groups[:0], d.codes.tables[:0]
	for range int(groups) + 1 {
		var codes [5]code
		for i, symbols := range [...]int{256 + lengthCodes + cacheSize, 256, 256, 256, 40} {
			var err error
			if codes[i], err = d.codes.read(r, symbols); r.overrun() {
				return errShort
			} else if err != nil {
				return err
			}
		}
		d.groups = append(d.groups, group{codes[0], codes[1], codes[2], codes[3], codes[4], &unknownLengths})
	}
	d.tabulateLengths(wanted)
	clear(d.cache.colors[:cacheSize])
	d.cache.shift = uint8(32 - cacheBits)
	return d.readPixels(pixels, width, wanted, &choices)
}

func (d *Decoder) readPixels(pixels []uint32, width, wanted int, choices *grid) (err error) {
	for n, x, y := 0, 0, 0; n < wanted && err == nil; {
		block := x >> choices.bits
		g, run := &d.groups[uint16(choices.row(y)[block]>>8)], min((block+1)<<choices.bits, width)-x
		done := g.readColors(pixels[n:n+run], &d.input, &d.cache)
		if done < run {
			var length int
			length, err = d.readCopy(g, pixels, n+done, width)
			done += length
		}
		if n, x = n+done, x+done; x >= width {
			x, y = n%width, n/width
		}
		if d.input.overrun() {
			return errShort
		}
	}
	return err
}

// readColors fills pixels up to the first copy, and returns how many that is.
func (g *group) readColors(pixels []uint32, r *reader, c *cache) int {
	if cpu.Has(cpu.WebP) {
		var done int
		done, r.at = readColorsAVX2(pixels, r.data, r.at, &g.green.mask, &zeroLengths.pair[0], &c.colors[0], c.shift)
		return done
	}
	// Each peek is used one look-up later, which hides its delay.
	data, at, input := r.data, r.at, peek(r.data, r.at)
	for i := range pixels {
		ahead, green := peek(data, at), g.green.lookUp(input)
		var color uint32
		switch symbol := green.value(); {
		case symbol < 256:
			input = ahead >> green.length()
			red := g.red.lookUp(input)
			at += green.length() + red.length()
			ahead = peek(data, at)
			blue, alpha := g.blue.lookUp(input>>red.length()), g.alpha.table[0]
			if input, at = ahead>>blue.length(), at+blue.length(); g.alpha.mask != 0 {
				alpha = g.alpha.lookUp(input)
				input, at = input>>alpha.length(), at+alpha.length()
			}
			color = alpha.value()<<24 | red.value()<<16 | symbol<<8 | blue.value()
		case symbol < 256+lengthCodes:
			r.at = at
			return i
		default:
			input, at = ahead>>green.length(), at+green.length()
			color = c.colors[(symbol-256-lengthCodes)%(1<<maxCacheBits)]
		}
		pixels[i] = color
		c.add(color)
	}
	r.at = at
	return len(pixels)
}

// readCopy repeats earlier pixels at n, and returns how many.
func (d *Decoder) readCopy(g *group, pixels []uint32, n, width int) (int, error) {
	r := &d.input
	length := r.extent(r.symbol(&g.green) - 256)
	distance := r.extent(r.symbol(&g.distance))
	if distance <= len(neighbours) {
		distance = max(neighbours[distance-1].left+neighbours[distance-1].up*width, 1)
	} else {
		distance -= len(neighbours)
	}
	if distance > n || length > len(pixels)-n {
		return 0, errors.New("a copy reaches outside the image")
	}
	for at := n; at < n+length; { // A copy that overlaps itself doubles each time.
		at += copy(pixels[at:n+length], pixels[n-distance:at])
	}
	if d.cache.shift < 32 {
		for _, color := range pixels[n+max(length-distance, 0) : n+length] {
			d.cache.add(color)
		}
	}
	return length, nil
}

type offset struct{ left, up int }

// neighbours are what the shortest distance codes mean: the earlier pixels nearby, nearest first.
var neighbours = func() (near []offset) {
	for up := 7; up >= 0; up-- {
		for left := 8; left >= -7 && (up > 0 || left > 0); left-- {
			near = append(near, offset{left, up})
		}
	}
	slices.SortStableFunc(near, func(a, b offset) int { return cmp.Compare(a.left*a.left+a.up*a.up, b.left*b.left+b.up*b.up) })
	return near
}()
