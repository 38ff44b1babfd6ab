package jpeg

import "image"

// A sparseReader decodes the first coefficients of indexed blocks. That is all
// that a shrunk image needs, and quicker than reading whole rows a second time. It also serves small files.
type sparseReader struct {
	file   *file
	index  *index
	data   []byte
	heads  [batch]head
	blocks [batch]spacedBlock
	tables [maxComponents]valueTable
}

// A spacedBlock is followed by room for the values that are read past its end.
type spacedBlock struct {
	block
	_ [8]int16
}

func (r *sparseReader) load(out []*block, l *layout, component int, from image.Point) {
	f, c := r.file, &r.file.components[component]
	row := r.index.heads[from.Y/c.sampling.Y*f.mcus.X*f.scan.blocks:]
	heads, blocks := r.heads[:len(out)], r.blocks[:len(out)]
	clear(blocks)
	for i, place := range c.places(from, len(out), f.scan.blocks) {
		heads[i], out[i] = row[place], &blocks[i].block
	}
	if ac := r.index.skipper.codes[c.first][classAC]; !readFirstVector(blocks, l, heads, &r.tables[component], ac, r.data) {
		readFirst(blocks, l, heads, ac, r.data)
	}
}

// readFirst decodes the coefficients that a layout has a place for.
func readFirst(out []spacedBlock, l *layout, heads []head, c *code, data []byte) {
	for i, h := range heads {
		b := &out[i].block
		b[0] = h.dc
		for k, at := uint32(0), h.at; k < l.last; {
			bits := peek(data, at)
			w := c.decode(bits)
			if k, at = k+w.advance(), at+w.bits(); k <= l.last {
				b[l.places[k]] = w.value(bits)
			}
		}
	}
}
