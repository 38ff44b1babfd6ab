package transform

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"

	"github.com/tfshard/tfshard/sample"
)

// A builtin is a step of this package. A geometric step has move, one that changes
// values has paint, and one that only directs the decoder or the layout has neither.
type builtin struct {
	spelling string
	invalid  error // What is wrong with the parameters.
	random   bool
	needs8   bool     // The step works on 8-bit samples only.
	fill     *float64 // The value of the pixels that the step adds, if it takes one.
	windows  int      // How many windows the step has. Files are decoded at full precision for them.
	views    int      // How many views the step starts.
	bands    int      // The channels that a raw step asks of the decoder.
	// anyChannels marks a step whose paint takes more than gray and RGB, as every move does.
	anyChannels bool
	// decoding marks a step that the decoder does if it leads the pipeline.
	decoding bool
	// cheap marks a step that costs no pass of its own, so its result is not worth caching.
	cheap bool
	// reducible marks a resize for which a photo may be decoded at a reduced scale.
	reducible bool
	// Compile sets merges on a step that warps, if an earlier step has invitesMerge: see merge.go.
	warps, invitesMerge, merges bool

	// fits, if set, refuses an image of the wrong size. size, if set, gives the size of the result.
	// While a pipeline is compiled, a side that depends on the sample is zero.
	fits func(old image.Point) error
	size func(old image.Point) image.Point
	// plan, if set, tells Compile what the step changes besides the size.
	plan func(*form) error
	// serves, if set, refuses samples whose fields the step lacks or cannot move.
	serves func(sample.Spec) error

	move  func(old image.Point, random *rand.Rand) Move
	paint func(*Sample) error
	// moveFor takes the place of move in a step that needs more of the sample than its size, such as its boxes.
	moveFor func(s *Sample, old image.Point) Move
	mosaic  *mosaic
	then    *builtin // The second part of a step that makes two moves.

	choices []Step // Those among which the step draws: see chance.go.
	// withChance, if set, returns the step with another chance in place of its own.
	withChance func(chance float64) Step
	// mixing is set for a batch step, which the loader carries out.
	mixing *Mixing
}

func fixedSize(size image.Point) func(image.Point) image.Point {
	return func(image.Point) image.Point { return size }
}

func (b *builtin) String() string      { return b.spelling }
func (b *builtin) Deterministic() bool { return !b.random }

var errChannels = errors.New("this step needs a gray or RGB image, and several windows need a gray one")

// Apply runs the step for code outside this package, and leaves nothing pending.
func (b *builtin) Apply(s *Sample) error {
	switch {
	case b.invalid != nil:
		return b.invalid
	case b.random && s.Rand == nil:
		return errors.New("a random step needs Sample.Rand")
	case !b.moves() && b.paint == nil || b.mosaic != nil:
		return errors.New("this step works only as part of a pipeline")
	}
	switch err := s.adopt(); {
	case err != nil:
		return err
	case b.refusal(&s.Slices[0]) != nil:
		return b.refusal(&s.Slices[0])
	}
	if err := b.run(s); err != nil {
		return err
	}
	return s.expose()
}

// refusal returns why the step, or one that it may choose, cannot take an image.
func (b *builtin) refusal(m *Image) (err error) {
	switch {
	case !b.takes(m.Channels):
		return errChannels
	case b.needs8 && !isBytes(m):
		return errors.New("this step needs 8-bit samples")
	}
	for _, step := range b.choices {
		err = cmp.Or(err, traits(step).refusal(m))
	}
	return err
}

// run does the step, and may leave work pending.
func (b *builtin) run(s *Sample) error {
	if b.moves() || b.paint != nil {
		if err := s.settlePatch(); err != nil {
			return err
		}
	}
	old := s.image.view.size()
	switch err := b.checkFit(old); {
	case err != nil:
		return err
	case b.moves():
		m := b.draw(s, old)
		m.merges = b.merges
		if err := s.move(m); err != nil || b.then == nil {
			return err
		}
		return b.then.run(s)
	case b.paint != nil:
		return b.paint(s)
	}
	return nil
}

func (b *builtin) moves() bool { return b.move != nil || b.moveFor != nil }

// draw returns a geometric step's move for a sample whose image has the size old.
func (b *builtin) draw(s *Sample, old image.Point) Move {
	if b.moveFor != nil {
		return b.moveFor(s, old)
	}
	return b.move(old, s.Rand)
}

func (b *builtin) takes(channels int) bool {
	return b.windows <= 1 && (b.paint == nil || b.anyChannels || grayOrRGB(channels)) || channels == 1
}

func (b *builtin) checkFit(old image.Point) error {
	if b.fits == nil {
		return nil
	}
	return b.fits(old)
}

// require makes the step invalid unless ok. The first failure is the one reported.
func (b *builtin) require(ok bool, format string, args ...any) *builtin {
	if !ok && b.invalid == nil {
		b.invalid = fmt.Errorf(format, args...)
	}
	return b
}

// maxSide bounds every length in a step's parameters, so that no product of two overflows.
const maxSide = 1 << 15

func (b *builtin) requireSides(sides ...int) *builtin {
	for _, side := range sides {
		b.require(side >= 1 && side <= maxSide, "a size must be from 1 to %d pixels, not %d", maxSide, side)
	}
	return b
}
