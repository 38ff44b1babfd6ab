package encode

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/codec/dicom"
	"github.com/tfshard/tfshard/internal/dataset/likeness"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// questions say what a survey finds out, beside the hash of each original picture.
type questions struct {
	Stored bool // The hash of the picture as it would be stored.
	Print  bool // What near copies are found by, and a DICOM file's patient.
	Record bool // The hash of its record, in place of all else.
}

// finding is what a survey learns of one sample. One that cannot be read has only a Fault.
type finding struct {
	Fault   *problem.Error
	Record  uint64
	Picture overlap.Picture
	Print   likeness.Print
	Patient string
}

// surveyAll surveys items a part at a time, and notes them in order.
func (p *plan) surveyAll(ctx context.Context, items iter.Seq[*source.Item], asked questions, note func(*source.Item, *finding) error) error {
	if p.target.Cluster != nil {
		return p.surveyOnCluster(ctx, items, asked, note)
	}
	const partLength = 8192
	var part []source.Item
	var found []finding
	flush := func() error {
		found = slices.Grow(found[:0], len(part))[:len(part)]
		err := p.survey(ctx, part, asked, found)
		for i := 0; i < len(part) && err == nil; i++ {
			err = note(&part[i], &found[i])
		}
		part = part[:0]
		return err
	}
	for item := range items {
		if part = append(part, *item); len(part) == partLength {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// survey reads samples ahead of packing, to learn which belong in one split, or are packed already. It sets a finding for each.
func (c *crew) survey(ctx context.Context, part []source.Item, asked questions, into []finding) error {
	return c.each(ctx, len(part), func(ctx context.Context, p *packer, i int) error {
		into[i] = finding{}
		err := p.loadQuickly(ctx, &part[i])
		if err == nil && asked.Record {
			into[i].Record, err = p.hashRecord()
		} else if err == nil {
			p.answer(asked, &into[i])
		}
		if err != nil {
			into[i].Fault = c.listing.Problem(&part[i], err)
		}
		if errors.Is(err, store.ErrUnavailable) {
			return into[i].Fault
		}
		return nil
	})
}

// hashRecord hashes the record that the loaded sample would have.
func (p *packer) hashRecord() (uint64, error) {
	stored, err := p.transform(&p.sample)
	if err == nil {
		p.scratch, err = p.appendRecord(p.scratch[:0], stored)
	}
	return xxh3.Hash(p.scratch), err
}

func (p *packer) answer(asked questions, into *finding) {
	looksBlank := false
	if asked.Print {
		p.viewer.Decoder.MaxPixels = p.Decoding.MaxPixels
		if p.viewer.Print(p.spec, &p.sample, &into.Print) != nil {
			into.Print = likeness.Print{}
		} else {
			looksBlank = p.viewer.Shades.Blank()
		}
		if p.viewer.Header.Format == codec.DICOM {
			place, _ := dicom.Locate(p.viewer.File)
			into.Patient = place.Patient
		}
		p.viewer.Close()
	}
	stored := &p.sample
	if asked.Stored {
		if transformed, err := p.transform(&p.sample); err == nil {
			stored = transformed
		}
	}
	into.Picture, _ = p.hasher().Picture(&p.sample, stored, nil)
	if looksBlank && p.hasher().IsBlank(sample.First[*sample.Image](&p.sample)) { // It ties no samples together.
		into.Picture = overlap.Picture{}
	}
}
