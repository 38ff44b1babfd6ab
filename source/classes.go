package source

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// numbering gives names their ids.
type numbering struct {
	names []string
	ids   map[string]int64
}

func newNumbering(names []string) numbering {
	n := numbering{ids: map[string]int64{}}
	n.extend(names)
	return n
}

// extend gives the next ids to the names that have none.
func (n *numbering) extend(names []string) {
	for _, name := range names {
		if _, known := n.ids[name]; !known {
			n.ids[name], n.names = int64(len(n.names)), append(n.names, name)
		}
	}
}

// after returns the numbering that starts with the known names.
func (n numbering) after(known []string) numbering {
	longer := newNumbering(known)
	longer.extend(n.names)
	return longer
}

// Classes returns the class names by id, where labels are classes.
func (l *Listing) Classes() []string { return l.classes.names }

// FeatureClasses returns the class names by id for each feature that holds class ids.
func (l *Listing) FeatureClasses() map[string][]string {
	classes := map[string][]string{}
	for i, feature := range l.Features {
		if feature.Type.single() == Class {
			classes[feature.Name] = l.valueClasses[i].names
		}
	}
	return classes
}

// KeepIDs renumbers classes so that the given ones keep their ids, and others follow them.
func (l *Listing) KeepIDs(classes []string, featureClasses map[string][]string) {
	l.classes = l.classes.after(classes)
	for i, feature := range l.Features {
		l.valueClasses[i] = l.valueClasses[i].after(featureClasses[feature.Name])
	}
}

func (l *Listing) numberFeatures() {
	for i, feature := range l.Features {
		seen := map[string]bool{}
		for n := 0; n < len(l.Items) && feature.Type.single() == Class; n++ {
			for name := range values(l.Items[n].details.cells[i]) {
				seen[name] = true
			}
		}
		l.valueClasses = append(l.valueClasses, newNumbering(slices.Sorted(maps.Keys(seen))))
	}
}

// keepNumbers makes each class's id its own name, if all are plain numbers.
// Sorted as names, 10 would come before 2.
func (l *Listing) keepNumbers() {
	const maxClasses = 1 << 20
	count := 0
	for _, name := range l.classes.names {
		id, err := strconv.Atoi(name)
		if err != nil || id >= maxClasses || strings.HasPrefix(name, "-") || strconv.Itoa(id) != name {
			return
		}
		count = max(count, id+1)
	}
	names := make([]string, count)
	for id := range names {
		names[id] = strconv.Itoa(id)
	}
	l.classes = newNumbering(names)
}
