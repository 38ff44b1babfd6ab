package decode

import (
	"strings"

	"github.com/tfshard/tfshard/schema"
)

// assemble joins a batch's finished parts.
func (l *Loader) assemble(b *Batch) error {
	b.Skipped = nil
	for i := range b.parts {
		if p := &b.parts[i]; p.err != nil {
			return p.err
		} else if len(p.bad) > 0 && !l.options.SkipBad {
			return p.bad[0]
		}
		b.Skipped = append(b.Skipped, b.parts[i].bad...)
	}
	l.joinRows(b)
	if l.padder != nil {
		if err := l.padder.Fill(&b.Dense, &b.Sparse); err != nil {
			return err
		}
	}
	if l.plan == nil {
		return nil
	}
	return l.joinPixels(b)
}

func (l *Loader) joinRows(b *Batch) {
	b.Keys, b.Texts, b.Classes, b.Depths = b.Keys[:0], b.Texts[:0], b.Classes[:0], b.Depths[:0]
	b.Sparse.Reset()
	b.Boxes.reset()
	text := joinText(b.parts)
	for i := range b.parts {
		p, start := &b.parts[i], 0
		for _, row := range p.rows {
			b.Keys = append(b.Keys, text[start:row.keyEnd])
			switch start = row.textEnd; l.labelKind {
			case schema.Text:
				b.Texts = append(b.Texts, text[row.keyEnd:row.textEnd])
			case schema.Class:
				b.Classes = append(b.Classes, row.class)
			}
			if l.options.Decoding.Depth > 0 {
				b.Depths = append(b.Depths, row.depth)
			}
		}
		text = text[len(p.text):]
		for _, ids := range p.sparse.Rows() {
			b.Sparse.AppendRow(ids)
		}
		b.Boxes.appendRows(&p.boxes)
		if i == 0 { // Often the only part, so it is not copied.
			b.Columns, p.columns = p.columns, b.Columns
			continue
		}
		for c := range p.columns {
			b.Columns[c].appendRows(&p.columns[c])
		}
	}
}

// joinText makes the one string that all of a batch's keys and texts are cut from.
func joinText(parts []part) string {
	size := 0
	for i := range parts {
		size += len(parts[i].text)
	}
	var text strings.Builder
	text.Grow(size)
	for i := range parts {
		text.Write(parts[i].text)
	}
	return text.String()
}
