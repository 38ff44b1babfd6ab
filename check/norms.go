package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// norm is what most of a group's records are like, in the points on which some differ.
type norm struct {
	present []commonFeature
	kinds   map[string]usualKind
}

type commonFeature struct {
	name    string
	missing error
}

type usualKind struct {
	kind   proto.Kind
	source string
}

func (n *norm) check(example *proto.View, report func(error)) {
	for _, common := range n.present {
		if _, found := lookUp(example, common.name); !found {
			report(common.missing)
		}
	}
	for name, kind := range features(example) {
		if usual, known := n.kinds[string(name)]; known && kind != usual.kind && kind != proto.Missing {
			report(fmt.Errorf("feature %.100q is %s, and %s in %s", name, kind, usual.kind, usual.source))
		}
	}
}

// settleNorms reports whether any record breaks one. A feature's type holds for a
// whole data set, but its presence only for a split, since a test set may lack labels.
func (k *contentCheck) settleNorms(groups []*group) (broken bool) {
	sets := map[string]*featureCounts{}
	for _, g := range groups {
		sets[g.set] = cmp.Or(sets[g.set], new(featureCounts))
		sets[g.set].merge(g.features)
	}
	for _, g := range groups {
		g.norm.kinds = map[string]usualKind{}
		sparse := g.isSparseTable()
		if sparse {
			k.report.Unchecked = append(k.report.Unchecked, fmt.Sprintf("split %s is a table with empty cells, so missing features went unchecked but for those of --require", g.split))
		}
		for _, name := range slices.Sorted(maps.Keys(g.features.byName)) {
			count := g.features.byName[name]
			if !sparse {
				k.settlePresence(g, name, count)
			}
			if usual := k.usualKind(name, sets[g.set].byName[name]); count.kinds[usual.kind]+count.kinds[proto.Missing] < count.records {
				g.norm.kinds[name] = usual
			}
		}
		broken = broken || len(g.norm.present)+len(g.norm.kinds) > 0
	}
	return broken
}

func (k *contentCheck) usualKind(name string, count *featureCount) usualKind {
	if manifest := k.shards[count.shard].Manifest; manifest != nil {
		for kind := proto.Bytes; kind <= proto.Int64; kind++ {
			if manifest.Features[name] == kind.String() {
				return usualKind{kind, "the manifest"}
			}
		}
	}
	kind := count.usualKind()
	return usualKind{kind, human.Count(count.kinds[kind], "other record")}
}

// settlePresence blames the records that lack a common feature, but only the first that has a rare one.
func (k *contentCheck) settlePresence(g *group, name string, count *featureCount) {
	share := fmt.Sprintf("%s of the split's %s", human.Number(count.records), human.Count(g.features.records, "record"))
	const advice = "if that is meant, name it with --optional"
	switch {
	case count.records == g.features.records || k.isOptional(name):
	case 2*count.records >= g.features.records:
		g.norm.present = append(g.norm.present, commonFeature{name, fmt.Errorf("feature %.100q is missing, and is in %s; %s", name, share, advice)})
	default:
		a := k.shards[count.shard]
		cause := fmt.Errorf("feature %.100q is here, but missing from most records: it is in %s; %s", name, share, advice)
		a.add(&problem.Error{File: a.Path, Record: count.place.Record, Offset: count.place.Offset, Err: cause})
	}
}

// isOptional reports whether a record may lack a feature, as one with no boxes does.
func (k *contentCheck) isOptional(name string) bool {
	own := schema.Default()
	_, required := k.Require[name] // Its absence has been reported.
	return required || name == own.Boxes || name == own.BoxSlices || slices.Contains(k.Optional, name)
}

// isSparseTable tells a table with empty cells from records that lose a feature:
// it has no images, and its columns have several different numbers of gaps.
func (g *group) isSparseTable() bool {
	gaps := map[int64]bool{}
	for _, count := range g.features.byName {
		if missing := g.features.records - count.records; missing > 1 {
			gaps[missing] = true
		}
	}
	return !g.hasImages && len(gaps) > 1
}
