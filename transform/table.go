package transform

import (
	"github.com/tfshard/tfshard/internal/kernel"
)

// A change that treats each value by itself is not made to the pixels, but to a table in the view.
// A run of such changes thus costs one lookup, which is done with the resize before it and the scaling after it.

// fold adds a change of each value to the pending table.
func (s *Sample) fold(change func(dst, src *Image)) {
	if v := &s.image.view; v.table == nil {
		v.table = &s.table
		v.table.Reset()
	}
	s.table.Then(change)
}

// foldFunc is fold for a plain function of a value.
func (s *Sample) foldFunc(change func(uint8) uint8) {
	s.fold(func(dst, src *Image) {
		for i, v := range src.Uint8 {
			dst.Uint8[i] = change(v)
		}
	})
}

// foldOrRun is fold for a change that has a vector kernel, which is run at once where that beats a lookup.
func (s *Sample) foldOrRun(change func(dst, src *Image)) error {
	if !s.image.view.recolors() && kernel.TablesAreSlow() {
		return s.image.repaint(change)
	}
	s.fold(change)
	return nil
}

// cut applies a threshold or an inversion. If only a crop is pending, its kernel is quicker than a lookup.
func (s *Sample) cut(c kernel.Cut) error {
	if s.image.view.onlyCrops() {
		return s.image.repaint(c.Apply)
	}
	return s.foldOrRun(c.Apply)
}

// remap looks up each slice in the table that build makes of it.
func (s *Sample) remap(build func(src *Image)) error {
	if err := s.image.flush(); err != nil {
		return err
	}
	if len(s.image.images) == 1 {
		build(&s.image.images[0])
		s.image.view.table = &s.table
		return nil
	}
	s.image.rewrite(func(dst, src *Image) {
		build(src)
		s.table.Apply(dst, src)
	})
	return nil
}
