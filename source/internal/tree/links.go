package tree

import (
	"fmt"
	"path"
)

// link gives a member another name. Its target is named from the top.
type link struct{ name, target string }

func (a *Archive) addSymlink(name, target string) {
	if target, _ = a.decodeName(target); !path.IsAbs(target) {
		target = path.Join(path.Dir(name), target)
	}
	a.links = append(a.links, link{name, target})
}

func (a *Archive) resolveLinks() {
	const maxHops = 16
	targets := map[string]string{}
	for _, link := range a.links {
		targets[link.name] = link.target
	}
	var linked []member
	for _, link := range a.links {
		target := link.target
		for hop := 0; hop < maxHops && targets[target] != ""; hop++ {
			target = targets[target]
		}
		if _, m, found := a.members.Search(target); found {
			m.Name = link.name
			linked = append(linked, m)
		} else {
			err := fmt.Errorf("it links to %s, which is no file in the archive", link.target)
			a.faults = append(a.faults, Fault{link.name, err, path.Ext(link.name) == ""})
		}
	}
	for _, m := range linked {
		a.members.Append(m)
	}
	if a.links = nil; len(linked) > 0 {
		a.sort()
	}
}
