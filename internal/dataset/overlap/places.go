package overlap

import (
	"cmp"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/records/spill"
)

// Place is a sample that has some picture or group.
type Place struct {
	Split, Key string
	Group      string // Set by AddGroup.
}

// Compare orders places as a listing orders its samples.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Key, other.Key), cmp.Compare(p.Split, other.Split))
}

// Places remembers, for each picture or else each group, its first sample in each split that has it.
// What is added is found only after the next Sort. It is as safe for concurrent use as a spill.Index, and the caller must check Err.
type Places struct{ index *spill.Index[Place] }

// NewPlaces returns empty Places, which the caller closes.
func NewPlaces() Places {
	return Places{spill.NewIndex(func(c *spill.Coder, p *Place) {
		c.String(&p.Split)
		c.String(&p.Key)
		c.String(&p.Group)
	})}
}

// AddPicture notes where a picture is, unless it is blank.
func (p Places) AddPicture(picture Picture, at Place) {
	for _, hash := range picture.Hashes() {
		if hash != 0 && !picture.Blank {
			p.index.Add(hash, at)
		}
	}
}

// AddGroup notes where a group is. The empty name stands for none.
func (p Places) AddGroup(group string, at Place) {
	if at.Group = group; group != "" {
		p.index.Add(xxh3.HashString(group), at)
	}
}

// Sort makes all that was added visible.
func (p Places) Sort() {
	p.index.Sort(func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Split, b.Split), cmp.Compare(a.Key, b.Key))
	}, func(a, b Place) bool { return a.Group == b.Group && a.Split == b.Split })
}

// OfPicture returns the places of one of a picture's hashes, in order.
func (p Places) OfPicture(hash uint64) []Place { return p.find(hash, "") }

// OfGroup returns the places of a group, in order.
func (p Places) OfGroup(group string) []Place { return p.find(xxh3.HashString(group), group) }

func (p Places) find(hash uint64, group string) []Place {
	found := slices.DeleteFunc(p.index.Find(hash), func(at Place) bool { return at.Group != group })
	slices.SortFunc(found, Place.Compare)
	return found
}

// All yields each place with its hash, in the order of the hashes. A pointer is valid until the next.
func (p Places) All() iter.Seq2[uint64, *Place] { return p.index.All() }

// Shared yields two places of each picture or group that is in several splits.
func (p Places) Shared() iter.Seq2[Place, Place] {
	return func(yield func(Place, Place) bool) {
		var last spill.Hashed[Place]
		for hash, at := range p.All() {
			if hash == last.Hash && at.Group == last.Value.Group && !yield(last.Value, *at) {
				return
			}
			last.Hash, last.Value = hash, *at
		}
	}
}

// Err returns the first failure of the disk.
func (p Places) Err() error { return p.index.Err() }

// Close removes the files.
func (p Places) Close() { p.index.Close() }
