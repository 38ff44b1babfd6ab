package encode

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/encode/internal/deal"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
)

// division deals the train split into the splits of Options.Shares. It numbers the samples
// of train from 0, and after them the repeats, which are the source's samples that the base has already.
type division struct {
	*plan
	count   int32 // Of the samples of train.
	repeats *spill.List[source.Item]
	names   []string // The splits with shares, and then the base's others.
	table   *deal.Table
}

// divide applies Options.Shares. It takes the source's own splits.
func (p *plan) divide(ctx context.Context, given []string, repeats *spill.List[source.Item]) error {
	to, shares := p.target, p.target.Shares
	if len(shares) == 0 && to.Name == "" && !p.listing.HasSplits && to.base.hasOtherSplits() {
		// New samples go to train, except those that belong with one in another split.
		shares = Shares{splits.Default: 1}
	}
	if len(shares) == 0 || len(given) == 0 {
		return nil
	}
	clashes := func(split string) bool { return split != splits.Default && shares[split] > 0 }
	if !slices.Contains(given, splits.Default) || slices.ContainsFunc(given, clashes) {
		return problem.Optionf("the source has its own splits (%s), and {Options.Shares} can only divide its train split into new ones", human.List(given))
	} else if p.items.Len() > math.MaxInt32-repeats.Len() {
		return problem.InFilef(p.listing.Path(), "it has over 2 billion samples, which are too many to divide: pack it in parts")
	}
	d := division{plan: p, count: int32(p.countSplits()[splits.Default]), repeats: repeats, names: shares.names()}
	if d.count == 0 && to.base.exists() {
		return nil
	}
	found, err := d.findKin(ctx)
	defer found.close()
	if err != nil {
		return err
	}
	d.layTable(shares)
	if err := d.tieKin(found); err != nil {
		return err
	} else if err := d.table.Deal(d.classes(), rand.New(rand.NewPCG(to.Seed, 0))); err != nil {
		return err
	}
	if counts := d.assign(); !to.base.exists() && len(p.listing.Problems) == 0 {
		return d.checkCounts(counts)
	}
	return nil
}

// checkCounts refuses an empty split of a new set, and warns of one that has under half its share.
func (d *division) checkCounts(counts []int) error {
	const leastDue = 10 // Below this, rounding can explain a shortfall.
	const ties = "near copies, and DICOM files with one PatientID, share a split unless you pass {Options.AllowOverlap}"
	path, report := d.listing.Path(), d.target.report
	if slices.Contains(counts, 0) {
		return problem.InFilef(path, "it has too few different images or groups to make %s: "+ties, human.Count(len(d.names), "split"))
	}
	for split, name := range d.names {
		if due := int(math.Round(d.target.Shares[name] * float64(d.count))); due >= leastDue && counts[split] < due/2 {
			report.Warnings = append(report.Warnings, problem.InFilef(path, "%s gets %s where its share is %s, since groups stay whole: "+ties,
				name, human.Count(counts[split], "sample"), human.Number(due)))
		}
	}
	return nil
}

// train yields the samples to deal, with their numbers.
func (d *division) train() iter.Seq2[int32, *source.Item] {
	return func(yield func(int32, *source.Item) bool) {
		n := int32(0)
		for _, item := range d.items.All() {
			if item.Split != splits.Default {
				continue
			} else if n == d.count || !yield(n, item) { // A list that has failed may give others than were counted.
				return
			}
			n++
		}
	}
}

// classes yields the number and the class of each sample to deal. With no classes, all are in class 0.
func (d *division) classes() iter.Seq2[int32, int32] {
	ids := map[string]int32{}
	for id, name := range d.manifest.Classes {
		ids[name] = int32(id)
	}
	return func(yield func(int32, int32) bool) {
		for n, item := range d.train() {
			if !yield(n, ids[item.Label]) {
				return
			}
		}
	}
}

// layTable makes the table. It counts the base's samples too, so that the shares hold for the whole set.
func (d *division) layTable(shares Shares) {
	classes, fractions := max(len(d.manifest.Classes), 1), make([]float64, len(d.names))
	for i, name := range d.names {
		fractions[i] = shares[name]
	}
	d.table = deal.NewTable(int(d.count), classes, fractions)
	for old, count := range d.target.base.counts {
		if split := slices.Index(d.names, old.split); split >= 0 && old.class >= 0 && old.class < int64(classes) {
			d.table.Hold(int32(old.class), split, count)
		}
	}
}

// bind sends a sample, and those that are tied to it, to a split.
func (d *division) bind(n int32, split string) {
	if !slices.Contains(d.names, split) {
		d.names = append(d.names, split)
	}
	d.table.Bind(n, slices.Index(d.names, split))
}

// assign gives the items the splits that they were dealt, and returns how many each split got.
func (d *division) assign() []int {
	counts, n := make([]int, len(d.names)), int32(0)
	_ = d.items.Rewrite(func(part []source.Item) ([]source.Item, error) {
		for i := range part {
			if part[i].Split == splits.Default && n < d.count && d.items.Err() == nil {
				split := d.table.Split(n)
				part[i].Split, n = d.names[split], n+1
				counts[split]++
			}
		}
		return part, nil
	})
	return counts
}
