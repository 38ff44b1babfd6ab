package source

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
)

// Samples is what a Layout, or a Source of your own, has found.
type Samples struct {
	// Spec lists the fields. The one named sample.Label takes each item's Label.
	// A field of classes that names none gets those that the items have.
	Spec  sample.Spec
	Items []Item
	// Reader fills the other fields. Without one, an item's files go into the first field.
	Reader Reader
	// ClassesOf, if set, yields the names of an item's classes in a field other than the label.
	ClassesOf func(item *Item, field string) iter.Seq[string]

	items      *spill.List[Item] // The Items, once the listing has taken them over.
	classLists map[string]string // By field, the file that its classes came from.
}

// Item is a sample that has not been read.
type Item struct {
	Key   string // Its path below the source, with slashes, or another id.
	Split string // Where a layout leaves it empty, the top folder may say. The default is train.
	Label string // The text or the class's name.
	Group string // What it must share a split with, or "".
	Size  int64  // Of its images, in bytes.

	attached *attachment // Few data sets need one, so it is kept out of line.
}

type attachment struct {
	Data  any
	Files []string
}

// Attach gives an item what its Reader needs: any data, such as boxes or a place in a container, and the
// names of its files where they are not just its key. The data should print alike in every process, and
// to be packed on a cluster its type must be known to gob.Register.
func (item *Item) Attach(data any, files ...string) { item.attached = &attachment{data, files} }

// Data returns the data that was attached, or nil.
func (item *Item) Data() any {
	if item.attached == nil {
		return nil
	}
	return item.attached.Data
}

// Files returns the names that were attached, or nil.
func (item *Item) Files() []string {
	if item.attached == nil {
		return nil
	}
	return item.attached.Files
}

// compareItems orders items by key and split, and those that share both by where they lie.
func compareItems(a, b Item) int {
	if order := cmp.Compare(a.Key, b.Key); order != 0 {
		return order
	}
	order := cmp.Or(cmp.Compare(cmp.Or(a.Split, splits.Default), cmp.Or(b.Split, splits.Default)), slices.Compare(a.Files(), b.Files()))
	if x, y := recordOf(&a), recordOf(&b); x != nil && y != nil {
		return cmp.Or(order, cmp.Compare(x.Start, y.Start), cmp.Compare(x.Part, y.Part))
	}
	return order
}
