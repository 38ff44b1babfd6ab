package transform

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"slices"
)

// stateVersion is part of every key. It must rise when the stored form changes,
// or the pixels that a decoder or a step gives.
const stateVersion = 2

// A checkpoint is a place in a pipeline at which the pixels can be stored.
type checkpoint struct {
	key      string
	steps    int // How many of the plan's steps come before it.
	channels int
	reduced  bool // A photo may have been decoded at a reduced scale.
}

// Checkpoints returns a key for each place at which the pipeline can be cut for
// a cache, earliest first. Two plans that have a key in common make the same
// pixels up to there, so the state that one kept serves the other: see [Job.Keep].
// A state does not depend on the job's boxes or seed.
func (p *Plan) Checkpoints() []string {
	keys := make([]string, len(p.checkpoints))
	for i, c := range p.checkpoints {
		keys[i] = c.key
	}
	return keys
}

// offerCheckpoint adds a checkpoint after the plan's steps so far, if the pixels there are worth storing. They have the form f.
func (p *Plan) offerCheckpoint(f *form) {
	// Masks and boxes are not stored, but moved again without the pixels, which only built-in steps can do.
	annotated := p.options.Masks || p.options.Boxes
	if p.mosaic != nil {
		return
	}
	for _, step := range p.steps {
		if _, isBuiltin := step.(*builtin); !step.Deterministic() || annotated && !isBuiltin {
			return
		}
	}
	if n := len(p.steps); n > 0 && traits(p.steps[n-1]).cheap || f.stage != shades || !grayOrRGB(f.channels) {
		return
	}
	// A job that started from pixels of the full scale would differ from one that decoded its own.
	reduced := f.reducible && !p.options.FullScale
	p.checkpoints = slices.DeleteFunc(p.checkpoints, func(earlier checkpoint) bool { return earlier.reduced != reduced })
	r, g, b := p.decoding.background.RGB()
	key := fmt.Sprintf("version=%d reduced=%t gray=%t background=%02x%02x%02x steps=%s",
		stateVersion, reduced, p.decoding.gray, r, g, b, p.steps)
	p.checkpoints = append(p.checkpoints, checkpoint{key, len(p.steps), f.channels, reduced})
}

// A state is a header of little-endian uint32 fields, then a byte for each slice
// of the job that is 0 if it is blank, then the 8-bit rows of the others.
const (
	fieldWidth = iota
	fieldHeight
	fieldChannels
	fieldFileWidth
	fieldFileHeight
	fieldSlices
	fieldCount
)

// keepIfDue stores the state in Job.Kept, if the job asks for it and the last checkpoint lies just before step next.
func (t *task) keepIfDue(next int) error {
	if all := t.plan.checkpoints; !t.job.Keep || t.job.From >= len(all) || next != all[len(all)-1].steps {
		return nil
	}
	if err := t.image.flush(); err != nil {
		return err
	}
	images, in, state := t.image.images, &t.input, t.job.Kept
	first := &images[0]
	for _, field := range [fieldCount]int{first.Width, first.Height, first.Channels, in.size.X, in.size.Y, len(in.present)} {
		state = binary.LittleEndian.AppendUint32(state, uint32(field))
	}
	state = slices.Grow(append(state, in.present...), len(images)*first.Width*first.Height*first.Channels)
	for i := range images {
		for y := range first.Height {
			state = append(state, images[i].Row(y)...)
		}
	}
	t.job.Kept = state
	return nil
}

var errBadState = errors.New("the stored state is not one that this pipeline can start from")

// restore sets the task to the state in its job, and returns the next step. The slices point into that state.
func (t *task) restore() (next int, err error) {
	state, in := t.job.Stored, &t.input
	if t.job.From < 0 || t.job.From > len(t.plan.checkpoints) || len(state) < 4*fieldCount {
		return 0, errBadState
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(state[4*i:])) }
	at, body := t.plan.checkpoints[t.job.From-1], state[4*fieldCount:]
	slice := Image{Width: field(fieldWidth), Height: field(fieldHeight), Channels: field(fieldChannels)}
	slice.Stride = slice.Width * slice.Channels
	in.size = image.Pt(field(fieldFileWidth), field(fieldFileHeight))
	if field(fieldSlices) > len(body) || slice.Channels != 1 && slice.Channels != at.channels || min(in.size.X, in.size.Y) < 1 {
		return 0, errBadState
	}
	in.present, body = append(in.present, body[:field(fieldSlices)]...), body[field(fieldSlices):]
	if err := t.attach(t.plan.options.Depth); err != nil {
		return 0, err
	}
	t.image.start(slice.Bounds().Max, nil)
	t.image.view.colored, t.image.borrowed = slice.Channels < at.channels, true
	for _, present := range in.present {
		if slice.Uint8 = body; present == 0 {
			continue
		}
		if !wellFormed(&slice) {
			return 0, errBadState
		}
		t.image.images, body = append(t.image.images, slice), body[slice.Height*slice.Stride:]
	}
	if !t.hasMasks() && len(t.movers) == 0 {
		return at.steps, nil
	}
	return at.steps, t.catchUp(t.plan.steps[:at.steps])
}

// catchUp applies to the masks and fields the moves that the stored pixels already have.
func (t *task) catchUp(steps Pipeline) error {
	size := t.input.size
	for _, step := range steps {
		b, ok := step.(*builtin)
		if !ok {
			return fmt.Errorf("the sample's fields cannot follow the cached step %s; set Options.Boxes", step)
		}
		for ; b != nil && b.moves(); b = b.then {
			m := b.draw(&t.Sample, size)
			if m == (Move{}) {
				continue
			}
			if err := m.complete(size); err != nil {
				return err
			}
			if err := t.moveAnnotations(m, size); err != nil {
				return err
			}
			size = m.Size
		}
	}
	if size != t.image.view.size() {
		return errBadState
	}
	return nil
}
