package label

import "iter"

// trie finds which of its keys a text starts with. The zero trie is empty.
type trie struct {
	edges map[edge]node
}

// edge is a node's number, where the root is 0, followed by one byte.
type edge uint64

type node struct {
	number uint32
	value  int32 // None if no key ends here.
}

func edgeFrom(n node, b byte) edge { return edge(n.number)<<8 | edge(b) }

// add stores a value, which must not be negative, under a key that is not empty.
func (t *trie) add(key string, value int32) {
	if t.edges == nil {
		t.edges = map[edge]node{}
	}
	var at node
	for i := range len(key) {
		e := edgeFrom(at, key[i])
		var found bool
		if at, found = t.edges[e]; !found {
			at = node{number: uint32(len(t.edges) + 1), value: None}
		}
		if i == len(key)-1 {
			at.value = value
		}
		t.edges[e] = at
	}
}

// prefixes yields the size and value of each key that starts text, shortest first.
func (t *trie) prefixes(text []byte) iter.Seq2[int, int32] {
	return func(yield func(int, int32) bool) {
		var at node
		for i, b := range text {
			var found bool
			if at, found = t.edges[edgeFrom(at, b)]; !found || at.value != None && !yield(i+1, at.value) {
				return
			}
		}
	}
}

// longest returns the last of prefixes, or a size of 0.
func (t *trie) longest(text []byte) (size int, value int32) {
	for s, v := range t.prefixes(text) {
		size, value = s, v
	}
	return size, value
}
