package shard

import (
	"cmp"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// sentShard is a Shard without its store and its manifest.
type sentShard struct {
	Path, Split   string // The path has a signed URL's token, without which no other process could read it.
	Size          int64
	Stamp         store.Stamp
	Entry         *Entry
	TFDS          bool
	Problems      problem.List
	MaxRecordSize int64
}

// GobEncode lets another process read the shard without finding the whole set.
func (s *Shard) GobEncode() ([]byte, error) {
	tfds := s.Manifest != nil && s.Manifest.TFDS
	return wire.Marshal(sentShard{fileio.Reveal(s.options.Store, s.Path), s.Split, s.Size, s.stamp, s.Entry, tfds, problem.Of(s.Err), s.options.MaxRecordSize})
}

// GobDecode restores a shard in the default store. If it has an Entry, its Manifest is blank.
func (s *Shard) GobDecode(data []byte) error {
	var sent sentShard
	err := wire.Unmarshal(data, &sent)
	*s = Shard{signedPath: sent.Path, Split: sent.Split, Size: sent.Size, Entry: sent.Entry, Err: sent.Problems.Err(), stamp: sent.Stamp}
	s.options.MaxRecordSize = sent.MaxRecordSize
	s.In(nil)
	if sent.Entry != nil {
		s.Manifest = new(Manifest)
		s.Manifest.TFDS = sent.TFDS
	}
	return err
}

// In tells a decoded shard which store holds it, and returns it.
func (s *Shard) In(files store.Store) *Shard {
	s.options.Store, s.Path = fileio.Conceal(store.OrDefault(files), cmp.Or(s.signedPath, s.Path))
	return s
}
