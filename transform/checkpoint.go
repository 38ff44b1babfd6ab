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

// A cutter finds a plan's checkpoints while its steps are added.
type cutter struct {
	plan  *Plan
	ended bool
}

// offer considers the place after the plan's steps so far, where samples have form f.
func (c *cutter) offer(f *form) {
	p := c.plan
	if len(p.steps) > 0 {
		last := p.steps[len(p.steps)-1]
		// Masks and boxes are not stored but made again, without pixels, which only built-in steps can do.
		c.ended = c.ended || !last.Deterministic() || (p.options.Masks || p.options.Boxes) && traits(last) == &noTraits
		if traits(last).cheap {
			return
		}
	}
	if c.ended || f.stage != shades {
		return
	}
	r, g, b := p.decoding.background.RGB()
	key := fmt.Sprintf("version=%d reduced=%t gray=%t background=%02x%02x%02x steps=%s",
		stateVersion, f.reducible && !p.options.FullScale, p.decoding.gray, r, g, b, p.steps)
	p.checkpoints = append(p.checkpoints, checkpoint{key, len(p.steps), f.channels})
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

// keepIfDue gives the job its state, if it asked for that and the task is at the last checkpoint.
func (t *task) keepIfDue(p *Plan) error {
	if last := len(p.checkpoints); !t.job.Keep || t.job.From >= last || t.next != p.checkpoints[last-1].steps {
		return nil
	}
	if err := t.flush(); err != nil {
		return err
	}
	t.job.Kept = t.appendState(t.job.Kept)
	return nil
}

func (t *task) appendState(dst []byte) []byte {
	first := &t.Slices[0]
	for _, field := range [fieldCount]int{first.Width, first.Height, first.Channels, t.fileSize.X, t.fileSize.Y, len(t.present)} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(field))
	}
	dst = slices.Grow(append(dst, t.present...), len(t.Slices)*first.Width*first.Height*first.Channels)
	for i := range t.Slices {
		for y := range first.Height {
			dst = append(dst, t.Slices[i].Row(y)...)
		}
	}
	return dst
}

var errBadState = errors.New("the stored state is not one that this pipeline can start from")

// restore sets the task to the state in its job. The slices point into that state.
func (t *task) restore(p *Plan) error {
	state := t.job.Stored
	if t.job.From < 0 || t.job.From > len(p.checkpoints) || len(state) < 4*fieldCount {
		return errBadState
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(state[4*i:])) }
	at, body := p.checkpoints[t.job.From-1], state[4*fieldCount:]
	slice := Image{Width: field(fieldWidth), Height: field(fieldHeight), Channels: field(fieldChannels)}
	slice.Stride = slice.Width * slice.Channels
	t.fileSize = image.Pt(field(fieldFileWidth), field(fieldFileHeight))
	if field(fieldSlices) > len(body) || slice.Channels > at.channels || min(t.fileSize.X, t.fileSize.Y) < 1 {
		return errBadState
	}
	t.present, body = append(t.present, body[:field(fieldSlices)]...), body[field(fieldSlices):]
	if err := t.admit(p); err != nil {
		return err
	}
	if p.options.Masks || len(t.Boxes) > 0 {
		if err := t.replayMarks(p, at.steps); err != nil {
			return err
		}
		if t.view.size() != slice.Bounds().Max {
			return errBadState
		}
	}
	for _, present := range t.present {
		if slice.Uint8 = body; present == 0 {
			continue
		}
		if !wellFormed(&slice) {
			return errBadState
		}
		t.Slices, body = append(t.Slices, slice), body[slice.Height*slice.Stride:]
	}
	t.view, t.next, t.borrowed = viewOf(slice.Bounds().Max, slice.Channels < at.channels), at.steps, true
	return nil
}

// replayMarks takes the masks and boxes alone through the first steps.
func (t *task) replayMarks(p *Plan, steps int) error {
	t.view = viewOf(t.fileSize, false)
	if p.options.Masks {
		t.paintMasks()
	}
	for _, step := range p.steps[:steps] {
		if err := t.apply(step); err != nil {
			return err
		}
	}
	return t.flush()
}
