// Package trie finds which of a set of keys a text starts with.
package trie

import "iter"

// Trie maps keys to numbers. The zero Trie is empty.
type Trie struct {
	edges map[edge]node
}

// edge is a node's number, where the root is 0, followed by one byte.
type edge uint64

type node struct {
	number uint32
	value  int32
}

// noKey is the value of a node at which no key ends.
const noKey = -1

func edgeFrom(n node, b byte) edge { return edge(n.number)<<8 | edge(b) }

// Add stores a value, which must not be negative, under a key that is not empty.
func (t *Trie) Add(key string, value int32) {
	if t.edges == nil {
		t.edges = map[edge]node{}
	}
	var at node
	for i := range len(key) {
		e := edgeFrom(at, key[i])
		var found bool
		if at, found = t.edges[e]; !found {
			at = node{number: uint32(len(t.edges) + 1), value: noKey}
		}
		if i == len(key)-1 {
			at.value = value
		}
		t.edges[e] = at
	}
}

// Prefixes yields the size and value of each key that starts text, shortest first.
func (t *Trie) Prefixes(text []byte) iter.Seq2[int, int32] {
	return func(yield func(int, int32) bool) {
		var at node
		for i, b := range text {
			var found bool
			if at, found = t.edges[edgeFrom(at, b)]; !found || at.value != noKey && !yield(i+1, at.value) {
				return
			}
		}
	}
}

// Longest returns the last of Prefixes, or a size of 0.
func (t *Trie) Longest(text []byte) (size int, value int32) {
	for s, v := range t.Prefixes(text) {
		size, value = s, v
	}
	return size, value
}
