package dump

import (
	"cmp"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
)

// repeats finds a key that is twice in a split, and a group or a picture that is in two splits.
// Its notes wait on disk until the last line is read, so memory does not follow the number of lines.
type repeats struct {
	allowOverlap     bool
	keys             *spill.Index[keyedLine]
	groups, pictures overlap.Places
}

type keyedLine struct {
	split, key string // The key is in NFC.
	number     int64
}

func newRepeats(allowOverlap bool) *repeats {
	keys := spill.NewIndex(func(c *spill.Coder, l *keyedLine) {
		c.String(&l.split)
		c.String(&l.key)
		c.Int(&l.number)
	})
	return &repeats{allowOverlap, keys, overlap.NewPlaces(), overlap.NewPlaces()}
}

func (r *repeats) close() {
	r.keys.Close()
	r.groups.Close()
	r.pictures.Close()
}

func (r *repeats) add(next *restored) {
	at := overlap.Place{Split: splits.Fit(next.split), Key: next.key}
	if key := label.Normalize(next.key); key != "" {
		r.keys.Add(xxh3.HashString(key), keyedLine{at.Split, key, next.number})
	}
	if !r.allowOverlap {
		r.groups.AddGroup(next.group, at)
		r.pictures.AddPicture(next.picture, at)
	}
}

func (r *repeats) check() error { return cmp.Or(r.checkKeys(), r.checkGroups(), r.checkPictures()) }

// checkKeys refuses the first line whose key its split has had before.
func (r *repeats) checkKeys() error {
	r.keys.Sort(func(a, b keyedLine) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.split, b.split), cmp.Compare(a.number, b.number))
	}, nil)
	var last keyedLine
	var first *problem.Error
	for _, l := range r.keys.All() {
		if l.key == last.key && l.split == last.split && (first == nil || l.number < first.Record) {
			cause := fmt.Errorf("record %d is in its split too, and has the same key", last.number)
			first = &problem.Error{Record: l.number, Offset: problem.Unknown, Key: l.key, Err: cause}
		}
		last = *l
	}
	if err := r.keys.Err(); err != nil || first == nil {
		return err
	}
	return first
}

func (r *repeats) checkGroups() error {
	r.groups.Sort()
	for first, second := range r.groups.Shared() {
		return fmt.Errorf("sample %q: %w", second.Key, splits.SharedGroup(second.Group, second.Split, []string{first.Split}))
	}
	return r.groups.Err()
}

// checkPictures refuses what packing would leave out, since lines are packed as they are.
func (r *repeats) checkPictures() error {
	r.pictures.Sort()
	var shared []string
	count := 0
	for first, second := range r.pictures.Shared() {
		if count++; count <= human.Listed {
			shared = append(shared, fmt.Sprintf("%s in %s is %s in %s", second.Key, second.Split, first.Key, first.Split))
		}
	}
	if err := r.pictures.Err(); err != nil || count == 0 {
		return err
	}
	return problem.Errorf("splits share pictures (%s): keep each in one split or, if this is meant, pass {Options.AllowOverlap}", human.ListOf(shared, count))
}
