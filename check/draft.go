package check

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/proto"
)

// The drift that a draft allows, and the most classes whose counts it lists.
const draftPercent, maxDraftClasses = 10, 2000

// DraftRules returns a first, commented file of rules, which the shards at path keep.
// It fails if Verify would. It does not use the options Rules, Strict and Cluster.
func DraftRules(ctx context.Context, path string, options Options) ([]byte, error) {
	options.Rules, options.Strict, options.Cluster, options.drafts = "", false, nil, true
	v := newVerifier(options)
	v.book = &rulebook{forbidsLeaks: true}
	if err := v.run(ctx, []string{path}); err != nil {
		return nil, err
	}
	d := draft{facts: &v.facts}
	d.line("# Rules for tfshard verify, drafted from a good data set. Adjust them, and keep this file in git.")
	d.writeCounts()
	d.writeSizes()
	d.writeLeaks()
	d.writeIDs()
	return d.text.Bytes(), ctx.Err()
}

// draft is a file of rules that is being written. It quotes names with %q, all of whose escapes YAML shares.
type draft struct {
	*facts
	text bytes.Buffer
}

func (d *draft) line(format string, args ...any) { fmt.Fprintf(&d.text, format+"\n", args...) }

func (d *draft) writeCounts() {
	d.line("\n# How far each count may move either way: a percentage, or a number of samples. A split may have its own.")
	d.line("drift: %d%%\n\nsplits:", draftPercent)
	for _, name := range sortedKeys(d.splits) {
		split := d.splits[name]
		d.line("  %q:\n    samples: %d", name, split.samples)
		if len(split.classes) > 0 {
			if floor, _ := (drift{millionths: draftPercent * 1e4}).around(slices.Min(slices.Collect(maps.Values(split.classes)))); floor > 0 {
				d.line("    class_floor: %d # The fewest samples that any class may have, a new one too.", floor)
			}
		}
		if len(split.classes) > 0 && len(split.classes) <= maxDraftClasses {
			d.line("    classes: # How many samples have each class.")
			for _, class := range sortedKeys(split.classes) {
				d.line("      %q: %d", class, split.classes[class])
			}
		}
		heading := "    require: # The features that every record has: bytes, float, int64 or any.\n"
		for _, feature := range sortedKeys(split.features.ByName) {
			if kind := split.features.ByName[feature].Kind; kind != proto.Missing && split.features.lacking(feature, kind) == 0 {
				d.line("%s      %q: %s", heading, feature, kind)
				heading = ""
			}
		}
	}
}

func (d *draft) writeSizes() {
	if d.sizes.Unsized > 0 || d.sizes.Sides[0].Least.Place == nil {
		return
	}
	d.line("\n# The pixels of the upright images. Where they vary, the bounds start at half the least and twice the greatest.\nsizes:")
	for side, found := range d.sizes.Sides {
		least, most := found.Least.Pixels, found.Most.Pixels
		if least != most {
			least, most = (least+1)/2, 2*most
		}
		d.line("  %s: {min: %d, max: %d}", sideNames[side], least, most)
	}
}

func (d *draft) writeLeaks() {
	if len(d.splits) < 2 {
		return
	}
	d.line("\n# What two splits must not share.\nno_leaks:")
	for _, kind := range []struct{ name, comment string }{
		{"images", "The same bytes."},
		{"near_copies", "Resized, recompressed or mirrored copies. This decodes every image."},
		{"groups", "A group, such as one patient's images."},
	} {
		leaks, err := d.leaks(kind.name)
		if err != nil {
			kind.comment += " Not all of the set's could be read."
		} else if len(leaks) > 0 {
			kind.comment += fmt.Sprintf(" The set had %d: remove them, and make this true.", len(leaks))
		}
		d.line("  %s: %t # %s", kind.name, err == nil && len(leaks) == 0, kind.comment)
	}
}

func (d *draft) writeIDs() {
	ids := map[string][]string{}
	for _, split := range d.splits {
		maps.Copy(ids, split.ids)
	}
	for _, split := range d.splits { // A glob may join sets that disagree.
		maps.DeleteFunc(ids, func(field string, names []string) bool {
			return split.ids[field] != nil && !slices.Equal(split.ids[field], names)
		})
	}
	if len(ids) > 0 {
		d.line("\n# The id of each class or character, by field. New ones may be added, and these must stay.\nids:")
	}
	for _, field := range sortedKeys(ids) {
		d.line("  %q:", field)
		for id, name := range ids[field] {
			if name != "" {
				d.line("    %d: %q", id, name)
			}
		}
	}
}
