package transform

import (
	"image"
	"math"
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// bending returns a random step that keeps the size. Draw sets its bend, or returns false to leave the sample alone.
func bending(name string, options WarpOptions, draw func(*Sample, *kernel.Bend, image.Point) bool, parameters ...string) *builtin {
	step := warping(name, options, parameters...)
	step.random, step.warps, step.fits = true, false, checkSides
	step.moveFor = func(s *Sample, old image.Point) Move {
		s.bends = extend(s.bends, s.bendsInUse+1)
		bend := &s.bends[s.bendsInUse]
		if !draw(s, bend, old) {
			return Move{}
		}
		if s.hasHiddenFields() { // Masks and outlines hold on to it until they are drawn.
			s.bendsInUse++
		}
		return Move{bend: bend, Filter: options.Filter, Fill: options.Fill}
	}
	return step
}

var perspectiveStep = Definition{
	Usage: "perspective=0.5", InGo: "Perspective",
	Help: "torchvision's `RandomPerspective`, on every sample. Each corner moves inwards by up to this share of half the width and height.",
	New:  func(a *Arguments) Step { return Perspective(a.Number(a.NextOr("0.5")), a.warpOptions()) },
}

// Perspective moves each corner of the image inwards, by up to distortion times
// half its width and height, with the distribution of torchvision's RandomPerspective.
func Perspective(distortion float64, options WarpOptions) Step {
	return bending("perspective", options, func(s *Sample, bend *kernel.Bend, size image.Point) bool {
		inset := func(side int) int { return s.Rand.IntN(int(distortion*float64(side/2)) + 1) }
		far := size.Sub(image.Pt(1, 1))
		corners := [4]image.Point{
			{inset(size.X), inset(size.Y)}, {far.X - inset(size.X), inset(size.Y)},
			{far.X - inset(size.X), far.Y - inset(size.Y)}, {inset(size.X), far.Y - inset(size.Y)},
		}
		forward, ok := projectOnto(far, corners)
		bend.Reset(size, forward.Inverse(), size.Y)
		return ok
	}, spellNumber(distortion)).require(distortion >= 0 && distortion <= 1, "the distortion must be from 0 to 1")
}

// projectOnto returns the projection that takes the corners of the rectangle from the origin to far onto four
// others, clockwise from the top left. It returns false if those are not convex, which would tear the image.
func projectOnto(far image.Point, to [4]image.Point) (p kernel.Projection, ok bool) {
	// Each corner weighs as much as the area of the triangle of the other three.
	var weighted [4][3]float64
	for i, corner := range to {
		a, b := to[(i+2)%4].Sub(to[(i+1)%4]), to[(i+3)%4].Sub(to[(i+2)%4])
		area := float64(a.X*b.Y - a.Y*b.X)
		if weighted[i] = [3]float64{area * float64(corner.X), area * float64(corner.Y), area}; area <= 0 {
			return p, false
		}
	}
	for row := range p {
		origin, unit := weighted[0][row], weighted[0][2]
		p[row] = [3]float64{(weighted[1][row] - origin) / float64(far.X) / unit, (weighted[3][row] - origin) / float64(far.Y) / unit, origin / unit}
	}
	return p, true
}

var elasticStep = Definition{
	Usage: "elastic=50:sigma=5", InGo: "Elastic",
	Help: "torchvision's `ElasticTransform`, which shifts each pixel by smooth noise of this strength. These are the defaults.",
	New: func(a *Arguments) Step {
		return Elastic(a.Number(a.NextOr("50")), a.Number(a.Named("sigma", spellNumber(usualSigma))), a.warpOptions())
	},
}

const usualSigma = 5

// Elastic shifts each pixel by noise from -alpha/2 to alpha/2 that is blurred by a Gaussian of
// sigma pixels. The shifts are as large and as smooth as those of torchvision's ElasticTransform.
func Elastic(alpha, sigma float64, options WarpOptions) Step {
	const maxSigma = 1000
	var noise smoothNoise
	if sigma > 0 && sigma <= maxSigma {
		noise = newSmoothNoise(alpha/2, sigma)
	}
	return bending("elastic", options, func(s *Sample, bend *kernel.Bend, size image.Point) bool {
		bend.Reset(size, kernel.Projection{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, noise.spacing)
		for axis := range 2 {
			s.noise = noise.draw(bend, axis, s.Rand, s.noise)
		}
		return true
	}, spellNumber(alpha), option("sigma=", spellNumber(sigma), spellNumber(usualSigma))).
		require(alpha >= 0 && alpha <= maxSide, "alpha must be from 0 to %d", maxSide).
		require(noise.spacing > 0, "sigma must be above 0, and at most %d", maxSigma)
}

// smoothNoise is uniform noise under a Gaussian blur. It has no fine detail, so it is made on a coarse grid and interpolated.
type smoothNoise struct {
	spacing   int // Of the grid, in pixels.
	amplitude float32
	weights   [noiseTaps]float32
}

// noiseTaps covers over two deviations each way, since a deviation is at most 2.4 points of the grid.
const noiseTaps = 11

func newSmoothNoise(amplitude, sigma float64) smoothNoise {
	n := smoothNoise{spacing: max(int(math.Round(sigma/1.6)), 1)}
	var total float32
	for i := range n.weights {
		distance := float64((i-noiseTaps/2)*n.spacing) / sigma
		n.weights[i] = float32(math.Exp(-distance * distance / 2))
		total += n.weights[i]
	}
	// The blur averages fewer values on the grid, which leaves the noise larger by its spacing.
	n.amplitude = float32(amplitude) / float32(n.spacing) / total / total
	return n
}

// draw sets a bend's shifts along an axis. It works in memory, which it returns.
func (n *smoothNoise) draw(bend *kernel.Bend, axis int, random *rand.Rand, memory []float32) []float32 {
	const margin = noiseTaps - 1
	width := (len(bend.Shifts(0, axis))-1)/n.spacing + 2 + margin
	memory = pixel.Resize(memory, (bend.Rows()+margin+2)*width)
	down, across, grid := memory[:width], memory[width:2*width-margin], memory[2*width:]
	var bits uint64
	for i := range grid {
		if bits >>= 16; i%4 == 0 {
			bits = random.Uint64()
		}
		grid[i] = float32(int16(bits)) * (n.amplitude / (1 << 15))
	}
	for row := range bend.Rows() {
		n.blur(down, grid[row*width:], width)
		n.blur(across, down, 1)
		shifts := bend.Shifts(row, axis)
		for offset := range min(n.spacing, len(shifts)) {
			fraction := float32(offset) / float32(n.spacing)
			for x, i := offset, 0; x < len(shifts); x, i = x+n.spacing, i+1 {
				shifts[x] = across[i] + float32((across[i+1]-across[i])*fraction)
			}
		}
	}
	return memory
}

// blur sets each value of dst to the weighted sum of values of src that lie a step apart.
func (n *smoothNoise) blur(dst, src []float32, step int) {
	const middle = noiseTaps / 2
	for i, v := range src[middle*step:][:len(dst)] {
		dst[i] = n.weights[middle] * v
	}
	for k, weight := range n.weights[:middle] {
		before, after := src[k*step:][:len(dst)], src[(noiseTaps-1-k)*step:][:len(dst)]
		for i := range dst {
			dst[i] += float32(weight * (before[i] + after[i]))
		}
	}
}
