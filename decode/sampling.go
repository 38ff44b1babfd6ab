package decode

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// Take is a part of the samples, which the seed chooses once for all epochs. The zero value is all of them.
// Under one seed, a smaller part lies within a larger one.
type Take struct {
	Count int64   // At most so many.
	Share float64 // Or this share, from 0 to 1.
}

// Set reads a count such as 1000, or a share such as 0.1 or 10%, which makes a Take a flag.Value.
func (t *Take) Set(text string) error {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	count, countErr := strconv.ParseInt(number, 10, 64)
	share, shareErr := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		share /= 100
	}
	switch {
	case countErr == nil && !isPercent && count > 0:
		*t = Take{Count: count}
	case shareErr == nil && share > 0 && share <= 1:
		*t = Take{Share: share}
	default:
		return errors.New("give a count such as 1000, or a share such as 0.1 or 10%")
	}
	return nil
}

func (t Take) String() string {
	if t.Count > 0 {
		return strconv.FormatInt(t.Count, 10)
	}
	return strconv.FormatFloat(100*cmp.Or(t.Share, 1), 'g', 12, 64) + "%"
}

// of returns how many it takes of so many samples.
func (t Take) of(samples int) int {
	if t.Count > 0 {
		return int(min(t.Count, int64(samples)))
	}
	return min(max(int(math.Round(cmp.Or(t.Share, 1)*float64(samples))), 1), samples)
}

// selection is the records that a loader uses. The order works on them as if they were the whole input.
type selection struct {
	numbers []uint32 // In the input, rising.
	// starts has the position in numbers of each shard's first record, and then their count. inputStarts is the same for the input.
	starts, inputStarts []int64
	draws               *order.Draws // Nil where each record comes once an epoch.
	skipped             problem.List
}

// weighs reports whether an epoch is drawn with repeats.
func (o *Options) weighs(data dataset) bool {
	return o.Balance || o.Weights != "" || len(data.mixed) > 0
}

// newSelection applies the options that choose and weigh samples. It returns nil if there are none.
func newSelection(ctx context.Context, data dataset, known *fields, o *Options) (s *selection, err error) {
	if o.Where == "" && o.Take == (Take{}) && !o.weighs(data) {
		return nil, nil
	}
	s = new(selection)
	if s.inputStarts, err = data.input.starts(ctx); err != nil {
		return nil, err
	}
	total := s.inputStarts[len(s.inputStarts)-1]
	if total == 0 {
		return nil, errNoRecords
	} else if total > math.MaxInt32 {
		return nil, problem.Optionf("sampling works on at most %s, and there are %s", human.Count(math.MaxInt32, "sample"), human.Number(total))
	}
	found, err := scan(ctx, data, s.inputStarts, known, o)
	if err != nil {
		return nil, err
	}
	for n := range uint32(total) {
		if !found.left[n] {
			s.numbers = append(s.numbers, n)
		}
	}
	if s.skipped = found.bad; len(s.numbers) == 0 && len(found.bad) == int(total) {
		return nil, found.bad[0]
	} else if len(s.numbers) == 0 {
		return nil, problem.Optionf("none of the %s meets {Options.Where}", human.Count(total, "sample"))
	} else if count := o.Take.of(len(s.numbers)); count < len(s.numbers) {
		s.numbers = order.Take(s.numbers, count, mix.Pair(^o.Seed, takeSeed))
	}
	for _, start := range s.inputStarts {
		position, _ := slices.BinarySearch(s.numbers, uint32(start))
		s.starts = append(s.starts, int64(position))
	}
	if o.weighs(data) {
		err = s.planDraws(data, found, o.Seed)
	}
	return s, err
}

// planDraws gives each set of a mix its share, and each class of a set an equal part of that.
// Samples with no class, such as backgrounds, keep the part that they have in their set.
func (s *selection) planDraws(data dataset, found *findings, seed uint64) error {
	var groups []order.Group
	sets := data.mixed
	if len(sets) == 0 {
		sets = []mixedSet{{name: "the data", share: 1, endShard: len(s.starts) - 1}}
	}
	for _, set := range sets {
		numbers := s.numbers[s.starts[set.firstShard]:s.starts[set.endShard]]
		byClass, share := found.group(numbers), set.share
		if len(byClass) == 0 {
			return problem.Optionf("%s has no sample to draw: each is left out, or weighs 0", set.name)
		}
		if rest := byClass[noClass]; rest != nil && len(byClass) > 1 {
			rest.Share = share * float64(len(rest.Members)) / float64(len(numbers))
			groups, share = append(groups, *rest), share-rest.Share
			delete(byClass, noClass)
		}
		for _, class := range slices.Sorted(maps.Keys(byClass)) {
			byClass[class].Share = share / float64(len(byClass))
			groups = append(groups, *byClass[class])
		}
	}
	s.draws = order.NewDraws(groups, int64(len(s.numbers)), mix.Pair(^seed, drawSeed))
	return nil
}

const noClass = math.MinInt32

// group puts each record in the group of each of its classes, or else in that of noClass, unless it weighs nothing.
func (f *findings) group(numbers []uint32) map[int32]*order.Group {
	byClass := map[int32]*order.Group{}
	for _, n := range numbers {
		classes := []int32{noClass}
		switch {
		case f.weights != nil && f.weights[n] == 0:
			continue
		case f.classes != nil:
			classes = f.classes[n : n+1]
		case f.several != nil && f.several[n] != nil:
			classes = f.several[n]
		}
		for _, class := range classes {
			group := byClass[class]
			if group == nil {
				group = new(order.Group)
				byClass[class] = group
			}
			if group.Members = append(group.Members, n); f.weights != nil {
				sum := float64(f.weights[n])
				if len(group.Sums) > 0 {
					sum += group.Sums[len(group.Sums)-1]
				}
				group.Sums = append(group.Sums, sum)
			}
		}
	}
	return byClass
}

// record returns the number within a shard of the shard's i-th selected record. A nil selection has every record.
func (s *selection) record(shard int, i int64) int64 {
	if s == nil {
		return i
	}
	return int64(s.numbers[s.starts[shard]+i]) - s.inputStarts[shard]
}

// numbering counts the samples that a loader uses, from 0 in the stored order.
type numbering struct {
	starts   []int64 // The number of each shard's first sample, and then the total.
	selected *selection
}

func (l *line) numbering(ctx context.Context) (numbering, error) {
	if l.selected != nil {
		return numbering{l.selected.starts, l.selected}, nil
	}
	starts, err := l.input.starts(ctx)
	return numbering{starts: starts}, err
}

func (m numbering) total() int64 { return m.starts[len(m.starts)-1] }

// locate makes the item stand for sample n, and reports whether there is one.
func (m numbering) locate(it *item, n int64) bool {
	i, ok := order.Locate(m.starts, n)
	if ok {
		it.setNumber(i, m.selected.record(i, n-m.starts[i]))
	}
	return ok
}

// pick makes the item stand for what fills place n of an epoch, before that is shuffled.
func (m numbering) pick(it *item, epoch int, n int64) {
	if s := m.selected; s != nil && s.draws != nil {
		numbering{starts: s.inputStarts}.locate(it, s.draws.At(epoch, n))
		it.draw = uint32(n + 1)
	} else {
		m.locate(it, n)
	}
}
