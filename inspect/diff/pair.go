package diff

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/records/spill"
)

// traits are what an old and a new record must share to be paired in a round.
type traits uint8

const (
	sameKey      traits = 1 << iota // Or neither has one.
	sameFileName                    // The key's last part, which stays when a file goes to another class's or split's folder.
	sameSplit
	sameImage
	sameFeatures
)

// rounds go from the surest match to the least sure, so that records which share a key find their own partners.
var rounds = [...]traits{
	sameKey | sameFeatures | sameSplit,
	sameKey | sameFeatures,
	sameKey | sameImage | sameSplit,
	sameKey | sameImage,
	sameFileName | sameImage,
	sameKey | sameSplit,
	sameKey,
}

// pairing matches the old records with the new ones. Each round sorts the records that are left by a hash of its traits.
type pairing struct {
	result        *Result
	ignoresSplits bool
	sorters       [len(rounds)]spill.Sorter

	group        []byte // The encoded entries with one hash.
	olds, news   []entry
	encodedEntry []byte
}

func newPairing(result *Result) *pairing {
	p := &pairing{result: result}
	for i := range p.sorters {
		p.sorters[i].Limit = sortMemory
	}
	return p
}

func (p *pairing) close() {
	for i := range p.sorters {
		_ = p.sorters[i].Close() // The result does not depend on it.
	}
}

// add enters a record in a round or, past the last that can pair it, in the result.
func (p *pairing) add(ctx context.Context, round int, encoded []byte) error {
	var e entry
	e.decode(encoded)
	switch {
	case round < len(rounds) && (e.hasKey || rounds[round]&(sameImage|sameFeatures) != 0):
		return p.sorters[round].Add(ctx, p.hash(&e, rounds[round]), encoded)
	case e.isNew:
		p.result.Added = append(p.result.Added, Change{Name: string(e.name), New: string(e.split)})
	default:
		p.result.Removed = append(p.result.Removed, Change{Name: string(e.name), Old: string(e.split)})
	}
	return nil
}

func (p *pairing) hash(e *entry, shared traits) (hash uint64) {
	if e.hasKey && shared&sameKey != 0 {
		hash = xxh3.Hash(e.name)
	} else if e.hasKey {
		hash = xxh3.Hash(e.name[bytes.LastIndexByte(e.name, '/')+1:])
	}
	if shared&sameSplit != 0 && !p.ignoresSplits {
		hash = mix.Pair(hash, xxh3.Hash(e.split))
	}
	if shared&sameImage != 0 {
		hash = mix.Pair(hash, e.image)
	}
	if shared&sameFeatures != 0 {
		hash = mix.Pair(hash, e.whole())
	}
	return hash
}

// finish runs the rounds, once all records are in the first.
func (p *pairing) finish(ctx context.Context) error {
	for round := range rounds {
		var current uint64
		sorter := &p.sorters[round]
		err := sorter.Drain(ctx, func(hash uint64, encoded []byte) (err error) {
			if hash != current {
				err = p.pairGroup(ctx, round)
			}
			current, p.group = hash, append(p.group, encoded...)
			return err
		})
		if err = cmp.Or(err, p.pairGroup(ctx, round), sorter.Close(), ctx.Err()); err != nil {
			return err
		}
		*sorter = spill.Sorter{} // This frees its memory.
	}
	return nil
}

// pairGroup pairs the records that share a round's traits, and passes those left over to the next round.
func (p *pairing) pairGroup(ctx context.Context, round int) error {
	p.olds, p.news = p.olds[:0], p.news[:0]
	for rest := p.group; len(rest) > 0; {
		var e entry
		if rest = e.decode(rest); e.isNew {
			p.news = append(p.news, e)
		} else {
			p.olds = append(p.olds, e)
		}
	}
	p.group = p.group[:0]
	slices.SortFunc(p.olds, byContent)
	slices.SortFunc(p.news, byContent)
	paired := 0
	for paired < min(len(p.olds), len(p.news)) && p.pair(&p.olds[paired], &p.news[paired]) {
		paired++
	}
	for _, left := range [...][]entry{p.olds[paired:], p.news[paired:]} {
		for i := range left {
			p.encodedEntry = left[i].append(p.encodedEntry[:0])
			if err := p.add(ctx, round+1, p.encodedEntry); err != nil {
				return err
			}
		}
	}
	return nil
}

// byContent makes the pairs within a group independent of the records' order.
func byContent(a, b entry) int {
	return cmp.Or(cmp.Compare(a.whole(), b.whole()), bytes.Compare(a.split, b.split), bytes.Compare(a.name, b.name))
}

// pair notes how two records differ. It refuses two that have different keys and
// the same split and annotations, since the change of key would then go unreported.
func (p *pairing) pair(before, after *entry) bool {
	moved := !p.ignoresSplits && !bytes.Equal(before.split, after.split)
	differs := before.whole() != after.whole()
	relabelled := differs && before.annotations != after.annotations
	if after.hasKey && !bytes.Equal(before.name, after.name) && !moved && !relabelled {
		return false
	}
	note := func(list *[]Change, was, is []byte) {
		if bytes.Equal(was, is) {
			was, is = nil, nil
		}
		*list = append(*list, Change{string(after.name), string(was), string(is)})
	}
	if moved {
		note(&p.result.Moved, before.split, after.split)
	}
	if relabelled {
		note(&p.result.Relabelled, before.label, after.label)
	}
	if differs && before.content != after.content {
		note(&p.result.Changed, nil, nil)
	}
	return true
}
