package likeness

import (
	"bytes"
	"image"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	maxShift         = 0.07 // How far an edge may move, as a share of the side. A crop of 5% moves it by up to 5.6%.
	block            = 4    // The side of the squares in which a local difference is looked for.
	leastBrightening = 4    // In levels.
)

// limits bound what is left of the difference between two aligned thumbnails.
type limits struct {
	// detail is the energy of the difference's edges as a share of the pictures' own. It tells other scenes apart.
	detail float64
	// local is the worst block's difference, in units of what an edit would leave there. It tells other text on one background apart.
	local float64
}

var (
	// On the coarse grids, before and after aligning.
	startLimits  = limits{detail: 1, local: math.Inf(1)}
	coarseLimits = limits{detail: 0.4, local: math.Inf(1)}

	plainLimits = limits{detail: 0.2, local: 1.35}
	// Cropping and brightening leave local differences of their own.
	cropLimits   = limits{detail: 0.2, local: 2.2}
	brightLimits = limits{detail: 0.2, local: 4}
	textLimits   = limits{detail: 0.12, local: 0.75}
	glyphLimits  = limits{detail: 0.01, local: 0.3}
)

// stages are the longest sides of the grids on which thumbnails are aligned, one after another.
var stages = [...]int{16, 64, maxSide}

var smoothing = kernel.NewGaussian(3)

// comparer decides whether two thumbnails show one picture, on one goroutine. It moves the edges of one to fit
// the other, gives both the same shades, and measures what difference is left.
type comparer struct {
	// shifts say where the left, right, top and bottom edge of the fixed picture lie, from the same edge of the moving one.
	shifts [4]float64

	fixed, moving pixel.Image     // On one grid.
	overlap       image.Rectangle // The part of the fixed picture that the moving one covers.
	want, got     pixel.Image     // The two pictures in the overlap, with the same shades.
	brightened    int             // By how many levels the darker one was raised, on average.

	resizer kernel.Resizer
	blurrer kernel.Blurrer
	warper  kernel.Warper
	scratch pixel.Image
	blocks  []difference
}

func (c *comparer) same(a, b *thumbnail, mirrored bool) bool {
	first, second := a.image(), b.image()
	if sameGrid := first.Bounds() == second.Bounds(); sameGrid && bytes.Equal(first.Uint8, second.Uint8) {
		return true
	} else if sameGrid && overwritten(first.Uint8, second.Uint8) {
		return false
	}
	// Glyphs, and pictures that are labelled with different texts, must agree as they lie.
	shown := min(a.subject, b.subject)
	inPlace := shown == glyph || a.text != b.text
	if inPlace && mirrored {
		return false
	}
	c.shifts = [4]float64{}
	full := image.Pt(min(first.Width, second.Width), min(first.Height, second.Height))
	for _, side := range stages {
		grid := image.Pt(min(full.X, side), min(full.Y, side))
		c.lay(&c.fixed, &first, grid, false)
		c.lay(&c.moving, &second, grid, mirrored)
		if c.overlay(); side == stages[0] && !c.within(startLimits) {
			return false
		} else if !inPlace {
			c.align()
		}
		if grid == full {
			break
		} else if !c.within(coarseLimits) {
			return false
		}
	}
	switch {
	case shown == glyph:
		return c.within(glyphLimits)
	case inPlace || shown == line:
		return c.within(textLimits)
	case c.brightened > leastBrightening:
		return c.within(brightLimits)
	}
	return c.within(plainLimits) || c.within(cropLimits) && c.moved()
}

// overwritten reports whether most edges of two thumbnails are equal, and yet some pixel is far from it.
// No edit of a whole picture does that, but other text on one background does.
func overwritten(a, b []uint8) bool {
	const edge, equal, far = 6, 1, 16
	var edged, agreeing, worst int
	for i := 1; i < len(a); i++ {
		miss, slope := int(a[i])-int(b[i]), int(a[i])-int(a[i-1])
		onEdge := int(bit(slope*slope >= edge*edge))
		edged, agreeing, worst = edged+onEdge, agreeing+onEdge&int(bit(miss*miss <= equal*equal)), max(worst, miss*miss)
	}
	return 4*agreeing > 3*edged && worst >= far*far
}

// moved reports whether the pictures had to be aligned. They did not if a third
// of their edges agree as they lie, as those of a shared background do.
func (c *comparer) moved() bool {
	const leastEdges = 4 * block * block
	c.shifts = [4]float64{}
	c.overlay()
	c.measure()
	edged, agreeing := 0, 0
	for _, b := range c.blocks {
		if b.edges >= leastEdges {
			edged, agreeing = edged+1, agreeing+int(bit(20*b.miss < b.edges))
		}
	}
	return 3*agreeing < edged
}

// lay puts a thumbnail on a grid, and smooths away what depends on how it was shrunk.
func (c *comparer) lay(dst, thumb *pixel.Image, grid image.Point, mirror bool) {
	resize(&c.resizer, &c.scratch, thumb, grid)
	for y := 0; mirror && y < grid.Y; y++ {
		slices.Reverse(c.scratch.Row(y))
	}
	c.blurrer.Gaussian(dst, &c.scratch, smoothing)
}

// align improves the shifts and the overlay, within what a slight crop can do.
func (c *comparer) align() {
	const maxSteps, settled = 4, 0.08 // The latter in pixels.
	for range maxSteps {
		moved := 0.0
		for i, change := range c.step() {
			shift := min(max(c.shifts[i]+change, -maxShift), maxShift)
			moved = max(moved, math.Abs(shift-c.shifts[i])*float64([2]int{c.fixed.Width, c.fixed.Height}[i/2]))
			c.shifts[i] = shift
		}
		if moved < settled {
			return
		}
		c.overlay()
	}
}

// overlay sets overlap, want and got from the shifts.
func (c *comparer) overlay() {
	// axis returns the fixed pixels that have a place in the moving picture, the place of the first, and the step to the next.
	axis := func(size int, near, far float64) (from, to int, start, scale float64) {
		scale = 1 + far - near
		start = near*float64(size) + (scale-1)/2
		// Smoothing treats a picture's outermost pixels differently, so they are left out where an edge has moved.
		rim := func(shift float64) float64 { return min(1, 2*math.Abs(shift)*float64(size)) }
		from = int(math.Round(max(rim(near), (rim(near)-start)/scale+0.49)))
		to = 1 + int(math.Round(min(float64(size-1)-rim(far), (float64(size-1)-rim(far)-start)/scale-0.49)))
		return from, to, start + float64(from)*scale, scale
	}
	var warp kernel.Warp
	c.overlap.Min.X, c.overlap.Max.X, warp.X[2], warp.X[0] = axis(c.fixed.Width, c.shifts[0], c.shifts[1])
	c.overlap.Min.Y, c.overlap.Max.Y, warp.Y[2], warp.Y[1] = axis(c.fixed.Height, c.shifts[2], c.shifts[3])
	warp.Size, warp.PlainEdge = c.overlap.Size(), true
	c.warper.Apply(&c.got, &c.moving, &warp)
	kernel.Frame(&c.want, &c.fixed, c.overlap, 0)

	// The darker picture takes the shades of the brighter, since brightening loses the highlights.
	var wanted, gotten Shades
	wanted.count(&c.want)
	gotten.count(&c.got)
	dark, from, to := &c.want, &wanted, &gotten
	if wanted.Level(0.25)+wanted.Level(0.75) > gotten.Level(0.25)+gotten.Level(0.75) {
		dark, from, to = &c.got, &gotten, &wanted
	}
	curve, raised := from.curveTo(to), 0
	for i, level := range dark.Uint8 {
		dark.Uint8[i], raised = curve[level], raised+int(curve[level])-int(level)
	}
	c.brightened = raised / len(dark.Uint8)
}

// step returns the change of the shifts that lessens the difference most, by the method of Lucas and Kanade.
func (c *comparer) step() (change [4]float64) {
	var normal [4][4]float64
	var pull [4]float64
	width, height, stride := float64(c.fixed.Width), float64(c.fixed.Height), c.want.Stride
	want, got := c.want.Uint8, c.got.Uint8
	for y := 1; y < c.want.Height-1; y++ {
		down := (float64(c.overlap.Min.Y+y) + 0.5) / height
		for x := 1 + y%2; x < c.want.Width-1; x += 2 { // Every other pixel is enough.
			i, across := y*stride+x, (float64(c.overlap.Min.X+x)+0.5)/width
			dx := float64(int(want[i+1])-int(want[i-1])+int(got[i+1])-int(got[i-1])) * width / 4
			dy := float64(int(want[i+stride])-int(want[i-stride])+int(got[i+stride])-int(got[i-stride])) * height / 4
			slopes, miss := [4]float64{dx * (1 - across), dx * across, dy * (1 - down), dy * down}, float64(int(want[i])-int(got[i]))
			for j, slope := range &slopes {
				pull[j] += slope * miss
				row := &normal[j]
				row[0], row[1], row[2], row[3] = row[0]+slope*slopes[0], row[1]+slope*slopes[1], row[2]+slope*slopes[2], row[3]+slope*slopes[3]
			}
		}
	}
	// An edge with nothing near it to go by stays where it is.
	damping := 1 + (normal[0][0]+normal[1][1]+normal[2][2]+normal[3][3])/500
	for range 12 { // Gauss and Seidel's iteration solves normal · change = pull.
		for j, row := range normal {
			change[j] += (pull[j] - row[0]*change[0] - row[1]*change[1] - row[2]*change[2] - row[3]*change[3] - damping*change[j]) / (row[j] + damping)
		}
	}
	return change
}

// difference sums squares over one block: of the difference, and of the pictures' own edges.
type difference struct{ miss, edges int }

// within reports whether what is left of the difference keeps to the limits.
func (c *comparer) within(most limits) bool {
	return c.measure() <= most.detail && (math.IsInf(most.local, 1) || c.worstBlock() <= most.local)
}

// measure fills the blocks, and returns the difference in detail.
func (c *comparer) measure() float64 {
	columns, stride := (c.want.Width-2)/block+1, c.want.Stride
	c.blocks = pixel.Resize(c.blocks, columns*((c.want.Height-2)/block+1))
	clear(c.blocks)
	want, got := c.want.Uint8, c.got.Uint8
	var edges, missedEdges int
	for y := range c.want.Height - 1 {
		for x := range c.want.Width - 1 {
			i := y*stride + x
			w, g := int(want[i]), int(got[i])
			wx, wy, gx, gy := int(want[i+1])-w, int(want[i+stride])-w, int(got[i+1])-g, int(got[i+stride])-g
			own, b := (wx*wx+wy*wy+gx*gx+gy*gy)/2, &c.blocks[y/block*columns+x/block]
			b.miss, b.edges = b.miss+(w-g)*(w-g), b.edges+own
			edges, missedEdges = edges+own, missedEdges+(wx-gx)*(wx-gx)+(wy-gy)*(wy-gy)
		}
	}
	return float64(missedEdges) / float64(edges)
}

// worstBlock returns the largest ratio of a block's difference to the one that an edit explains. An edit leaves
// a little everywhere, and more along edges. Other text on the same background leaves much in a few blocks only.
func (c *comparer) worstBlock() (worst float64) {
	level := func(squares int) float64 { return math.Sqrt(float64(squares)) / block }
	slices.SortFunc(c.blocks, func(a, b difference) int { return a.miss - b.miss })
	usual := level(c.blocks[len(c.blocks)/2].miss)
	for _, b := range c.blocks {
		worst = max(worst, level(b.miss)/(1+2*usual+0.1*level(b.edges)))
	}
	return worst
}
