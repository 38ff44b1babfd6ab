package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
)

const optionalAdvice = "if that is meant, name it with {Options.Optional}"

// norm describes the usual features of a split's records. It covers only those in which some records differ.
type norm struct {
	Common []commonFeature
	Kinds  map[string]usualKind
}

type commonFeature struct {
	Name  string
	Share string // Of the records that have it, in words.
}

type usualKind struct {
	Kind    proto.Kind
	Records int64 // How many have it.
}

func (n *norm) check(example *proto.View, report func(error)) {
	for _, common := range n.Common {
		if _, found := lookUp(example, common.Name); !found {
			report(problem.Errorf("feature %.100q is missing, and is in %s; "+optionalAdvice, common.Name, common.Share))
		}
	}
	for name, kind := range features(example) {
		if usual, known := n.Kinds[string(name)]; known && kind != usual.Kind && kind != proto.Missing {
			report(fmt.Errorf("feature %.100q is %s, and %s in %s", name, kind, usual.Kind, human.Count(usual.Records, "other record")))
		}
	}
}

// settleNorms sets each split's norm, and reports whether any record breaks one.
// A feature must have one type in a whole data set. It may be absent from a whole split, as a test set's labels are.
func (v *verifier) settleNorms() (broken bool) {
	sets := map[uint64]*featureCounts{}
	for _, s := range v.splits {
		sets[s.SetSeed] = cmp.Or(sets[s.SetSeed], new(featureCounts))
		sets[s.SetSeed].merge(s.features, nil)
	}
	for _, s := range v.splits {
		s.Norm.Kinds = map[string]usualKind{}
		sparse := s.isSparseTable()
		if sparse {
			v.report.Unchecked = append(v.report.Unchecked, fmt.Sprintf("split %s is a table with empty cells, so missing features went unchecked unless they are required", s.Name))
		}
		for _, name := range sortedKeys(s.features.ByName) {
			count := s.features.ByName[name]
			if !sparse {
				v.settlePresence(s, name, count)
			}
			if count.Scattered > 0 {
				cause := fmt.Errorf("feature %.100q is written in several runs, in %s of split %s: TensorFlow keeps only the first run, or fails",
					name, human.Count(count.Scattered, "record"), s.Name)
				v.report.Warnings = append(v.report.Warnings, count.scatteredIn.problemAt(count.FirstScattered, cause))
			}
			inSet := sets[s.SetSeed].ByName[name]
			if usual := inSet.usualKind(); count.Kinds[usual]+count.Kinds[proto.Missing] < count.Records {
				s.Norm.Kinds[name] = usualKind{usual, inSet.Kinds[usual]}
			}
		}
		broken = broken || len(s.Norm.Common)+len(s.Norm.Kinds) > 0
	}
	return broken
}

// settlePresence deals with a feature that some records lack. If most have it, the second pass
// reports each one that does not. Otherwise only the first record that has it is reported.
func (v *verifier) settlePresence(s *split, name string, count *featureCount) {
	share := fmt.Sprintf("%s of the split's %s", human.Number(count.Records), human.Count(s.features.Records, "record"))
	_, required := v.Require[name] // Its absence has been reported.
	switch {
	case count.Records == s.features.Records || required || slices.Contains(v.Optional, name) || s.reading.covers(name):
	case 2*count.Records >= s.features.Records:
		s.Norm.Common = append(s.Norm.Common, commonFeature{name, share})
	default:
		a := count.shard
		cause := problem.Errorf("feature %.100q is here, but missing from most records: it is in %s; "+optionalAdvice, name, share)
		a.add(a.problemAt(count.Place, cause))
	}
}

// isSparseTable tells a table with empty cells from records that lose a feature:
// it has no images, and its columns have several different numbers of gaps.
func (s *split) isSparseTable() bool {
	gaps := map[int64]bool{}
	for _, count := range s.features.ByName {
		if missing := s.features.Records - count.Records; missing > 1 {
			gaps[missing] = true
		}
	}
	return !s.reading.hasImages() && len(gaps) > 1
}
