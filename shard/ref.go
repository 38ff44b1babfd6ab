package shard

import (
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Ref is a Shard without its store and its manifest. It can be sent with
// encoding/gob, so that another process need not find the whole set to read one shard.
type Ref struct {
	Path, Split   string
	Size          int64
	Stamp         store.Stamp
	Entry         *Entry
	TFDS          bool
	Problems      problem.List
	MaxRecordSize int64
}

// Ref returns what is known of the shard.
func (s *Shard) Ref() Ref {
	return Ref{s.Path, s.Split, s.Size, s.stamp, s.Entry, s.Manifest != nil && s.Manifest.TFDS, problem.Of(s.Err), s.options.MaxRecordSize}
}

// In returns the shard, which is ErrChanged if its file has been replaced. Where it has an Entry, its Manifest is blank.
func (r Ref) In(files store.Store) *Shard {
	s := &Shard{Path: r.Path, Split: r.Split, Size: r.Size, Entry: r.Entry, Err: r.Problems.Err(), stamp: r.Stamp}
	s.options = Options{MaxRecordSize: r.MaxRecordSize, Store: store.OrDefault(files)}
	if r.Entry != nil {
		s.Manifest = new(Manifest)
		s.Manifest.TFDS = r.TFDS
	}
	return s
}
