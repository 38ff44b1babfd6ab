package transform

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/sample"
)

var mosaicStep = Definition{
	Usage: "mosaic=640", InGo: "Mosaic",
	Help: "Ultralytics' mosaic of the sample and three others. The fill is 114 unless given.",
	New: func(a *Arguments) Step {
		width, height := a.Size()
		return Mosaic(width, height, a.fill(spellNumber(LetterboxGray)))
	},
}

// Mosaic joins a sample and three others, which a loader chooses: see [Job.Partners]. Each passes through the
// earlier steps, and is resized to just fit the size. They meet at a random point on a canvas that is twice as
// wide and high, and the result is its middle. A rotation or [RandomAffine] that comes next sees all of the canvas.
func Mosaic(width, height int, fill float64) Step {
	m := &mosaic{size: image.Pt(width, height), fill: float32(fill)}
	return (&builtin{
		spelling: spell("mosaic", spellSize(width, height), spellFill(fill, LetterboxGray)),
		random:   true, needs8: true, invitesMerge: true,
		mosaic: m, size: fixedSize(m.size), move: m.middle, serves: needMergers,
	}).filling(fill).requireSides(width, height)
}

const mosaicTiles = 4

// A mosaic takes the place of a job's image with a canvas. Its step then only cuts the result out of that.
type mosaic struct {
	size image.Point // Of the result.
	fill float32
	tile *Plan // Set by Compile: the steps that make each tile.
}

func (m *mosaic) middle(image.Point, *rand.Rand) Move {
	return Move{Window: rectAt(m.size.X/2, m.size.Y/2, m.size)}
}

// needMergers refuses a field that describes the whole picture, or lies on it and cannot be joined. Others, such as an id, stay the first sample's.
func needMergers(spec sample.Spec) error {
	for i := range spec {
		field := &spec[i]
		if !is[sample.Merger](field) && (is[sample.Mover](field) || field.Name == sample.Label || field.Name == sample.Captions) {
			return fmt.Errorf("four samples cannot share the field %q, of kind %s; a mosaic is for boxes, keypoints and masks", field.Name, field.Kind)
		}
	}
	return nil
}

// startMosaic makes the plan's steps so far those of each tile. They give images of the form f.
func (p *Plan) startMosaic(m mosaic, f *form) error {
	switch {
	case p.mosaic != nil:
		return errors.New("a pipeline can have only one mosaic")
	case slices.ContainsFunc(p.steps, startsView):
		return errors.New("this step must come before the first view")
	case p.options.Depth > 0 || p.options.Masks || !grayOrRGB(f.channels):
		return errors.New("this step needs gray or RGB images, and cannot serve volumes or masks that are made of boxes")
	}
	tile := *p
	tile.steps, tile.forms, tile.checkpoints = append(tile.steps, fitting(m.size, Bilinear)), append(tile.forms, f.public()), nil
	m.tile, p.mosaic = &tile, &m
	p.steps, p.forms, p.checkpoints = nil, nil, nil
	return nil
}

// seeingAll returns a warp that reads the whole canvas, but draws its move for an image of the mosaic's size.
func (m *mosaic) seeingAll(warp builtin) builtin {
	onResult := warp.move
	warp.move = func(_ image.Point, random *rand.Rand) Move {
		move := onResult(m.size, random)
		if move.Back == [2][3]float64{} { // It only cuts a window.
			move.Window = cmp.Or(move.Window, image.Rectangle{Max: m.size}).Add(m.size.Div(2))
		}
		move.Size = cmp.Or(move.Size, m.size)
		return move
	}
	return warp
}

// Partners returns how many more samples each job needs: see [Job.Partners].
func (p *Plan) Partners() int {
	if p.mosaic == nil {
		return 0
	}
	return mosaicTiles - 1
}

// A collage is the source of a mosaic's canvas. It decodes only those parts of the tiles that the later steps read.
type collage struct {
	owner         *task
	tiles         [mosaicTiles]tile
	canvas, piece Image
}

type tile struct {
	*Worker
	job   Job
	place image.Rectangle // On the canvas, beyond which it may reach.
}

// start runs each tile's steps, moves its fields onto the canvas, and joins them in the job's sample.
func (c *collage) start(t *task) error {
	m, job := t.plan.mosaic, t.job
	if c.owner = t; job.Sample == nil || len(job.Partners) != t.plan.Partners() {
		return errors.New("a mosaic needs three more samples, which only a loader supplies")
	}
	canvas := image.Rectangle{Max: m.size.Mul(2)}
	meeting := image.Pt(m.size.X/2+t.Rand.IntN(m.size.X), m.size.Y/2+t.Rand.IntN(m.size.Y))
	for i := range c.tiles {
		tile := &c.tiles[i]
		if tile.Worker == nil {
			tile.Worker = m.tile.NewWorker()
			tile.task.input.claim = t.input.claim
		}
		given := job
		if i > 0 {
			given = &job.Partners[i-1]
		}
		tile.job = Job{Sample: given.Sample, EntryPoints: given.EntryPoints, Record: given.Record, Seed: t.Rand.Uint64()}
		if err := tile.task.runSteps(&tile.job, false); err != nil {
			return c.blame(i, err)
		}
		size := tile.job.Size
		tile.place = rectAt(meeting.X-size.X*(1-i%2), meeting.Y-size.Y*(1-i/2), size)
		onto := translation(float64(tile.place.Min.X), float64(tile.place.Min.Y))
		onto.From, onto.To = size, canvas.Max
		tile.task.moveFields(onto)
		for field, value := range job.Sample.Values {
			if merger, ok := value.(sample.Merger); ok && i > 0 {
				merger.Merge(tile.job.Sample.Values[field])
			}
		}
	}
	t.image.start(canvas.Max, c)
	return checkPixels(canvas.Max, t.maxPixels)
}

// blame names the partner that a tile's error is due to.
func (c *collage) blame(tile int, err error) error {
	if tile > 0 {
		err = fmt.Errorf("its partner in a mosaic, %s: %w", c.tiles[tile].job.Sample.Key, err)
	}
	c.owner.input.err = err
	return err
}

func (c *collage) load(l *layer) error {
	m, part := c.owner.plan.mosaic, l.view.locate(l.grid).part
	channels := m.tile.forms[len(m.tile.forms)-1].Channels
	kernel.Frame(&c.canvas, &Image{Channels: channels}, part, m.fill)
	for i := range c.tiles {
		place, from := c.tiles[i].place, &c.tiles[i].task.image
		shown := place.Intersect(part)
		if shown.Empty() {
			continue
		}
		if err := errors.Join(from.cut(shown.Sub(place.Min), m.fill), from.load()); err != nil {
			return c.blame(i, err)
		}
		from.drawImage(&c.piece, &from.images[0])
		into := c.canvas.View(shown.Sub(part.Min))
		for y := range into.Height {
			copy(into.Row(y), c.piece.Row(y))
		}
	}
	l.images, l.grid.offset = append(l.images, c.canvas), part.Min
	return nil
}
