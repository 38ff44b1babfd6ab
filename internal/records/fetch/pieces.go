package fetch

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// pieceBytes is about how much of a file a piece is. Two pieces may share a block, which both must expand.
const pieceBytes = 512 << 10

// Pieces is a span that several goroutines can read side by side.
type Pieces struct {
	span  Span
	count int64 // Of the records in a piece, or 0 if the span stays whole.
	tally tally
}

// HasPieces reports whether a shard is large, and its manifest promises that it can be entered anywhere.
func HasPieces(s *shard.Shard) bool {
	e := s.Entry
	return e != nil && !s.Manifest.TFDS && s.Size > 4*pieceBytes && (e.Compression == record.None || e.Compression != record.Zlib && !e.Adopted)
}

// Cut returns the pieces of a span. There is only one unless several is set.
func Cut(span Span, several bool) *Pieces {
	p := &Pieces{span: span}
	if several && span.Want == nil && HasPieces(span.Shard) {
		p.count = span.Shard.Entry.Records/(span.Shard.Size/pieceBytes) + 1
	}
	return p
}

// All yields the pieces in order.
func (p *Pieces) All(ctx context.Context) iter.Seq[Source] {
	return func(yield func(Source) bool) {
		rest := p.span
		if p.count > 0 && rest.Shard.Indexed(ctx) {
			if seekable, _ := rest.Shard.Seekable(ctx); seekable { // With its index loaded, that cannot fail.
				end := rest.To
				if end == shard.End {
					end = rest.Shard.Entry.Records
				}
				for rest.tally = &p.tally; rest.From+p.count < end; rest.From += p.count {
					piece := rest
					if piece.To = piece.From + p.count; !yield(piece) {
						return
					}
				}
			}
		}
		yield(rest)
	}
}

// Compare checks the manifest's checksum as a whole Span does, once all pieces have been read.
func (p *Pieces) Compare() error {
	if s := p.span.Shard; p.count > 0 && p.tally.records.Load() == s.Entry.Records {
		return s.Compare(s.Entry.Records, p.tally.checksum.Load())
	}
	return nil
}

// tally adds up the sound records of pieces, in any order. A nil one does nothing.
type tally struct {
	records  atomic.Int64
	checksum atomic.Uint64
}

func (t *tally) add(records int64, checksum uint64) {
	if t != nil {
		t.records.Add(records)
		t.checksum.Add(checksum)
	}
}
