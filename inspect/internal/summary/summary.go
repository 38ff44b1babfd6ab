// Package summary counts what records hold, and puts the result in words and charts.
package summary

import (
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
)

// Summary is what inspect.Describe found. Records, Bytes and Splits are exact. All else is of the Examined records.
type Summary struct {
	Records int64   `json:"records"`
	Shards  int     `json:"shards"`
	Bytes   int64   `json:"bytes"`
	Splits  []Split `json:"splits"`
	// Manifest is "tfshard" or "tfds" where one gave the counts.
	Manifest string `json:"manifest,omitempty"`
	// Transform is what the stored images went through, as far as the manifest tells.
	Transform string `json:"transform,omitempty"`

	Examined int64 `json:"examined"`
	// Sampled is set where only some of the records were examined.
	Sampled bool `json:"sampled"`
	// Payloads counts each of "Example", "SequenceExample" and "other".
	Payloads map[string]int64 `json:"payloads"`
	Features []*Feature       `json:"features"`

	Images *Images `json:"images,omitempty"`
	// Classes, BoxClasses and MaskClasses, which counts pixels, are sorted by id. They include the manifest's classes that no record had.
	Classes     []Class `json:"classes,omitempty"`
	BoxClasses  []Class `json:"box_classes,omitempty"`
	MaskClasses []Class `json:"mask_classes,omitempty"`
	// LabelLengths counts text labels by their characters, and Characters lists those, sorted.
	LabelLengths Histogram `json:"label_lengths,omitempty"`
	Characters   []string  `json:"characters,omitempty"`

	// Problems lists the shards that are missing or could not be read to the end.
	Problems problem.List `json:"-"`
}

// Split counts one part of a data set.
type Split struct {
	Name        string               `json:"name"`
	Shards      int                  `json:"shards"`
	Records     int64                `json:"records"`
	Bytes       int64                `json:"bytes"`
	Compression []record.Compression `json:"compression"`
}

// Feature describes the values of one name and type.
type Feature struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Present is the number of records that have it.
	Present int64 `json:"present"`
	// Length is the number of values in a record or, for a SequenceExample's feature list, in one of its Steps.
	Length Range[int64] `json:"length"`
	Steps  Range[int64] `json:"steps,omitzero"`
	// Sizes are those of byte strings. Floats are the finite ones.
	Sizes  Range[int64]   `json:"sizes,omitzero"`
	Ints   Range[int64]   `json:"ints,omitzero"`
	Floats Range[float32] `json:"floats,omitzero"`
}

// Images describes the feature that holds images.
type Images struct {
	Feature    string `json:"feature"`
	Convention string `json:"convention"`
	// Formats counts each of "JPEG", "PNG" and so on, "raw", and "unreadable".
	Formats map[string]int64 `json:"formats"`
	// Widths and Heights are of the upright images.
	Widths  Histogram `json:"widths"`
	Heights Histogram `json:"heights"`
	Rotated int64     `json:"rotated"` // By their EXIF orientation.
	Boxes   int64     `json:"boxes"`
	// Ignored and Outlines count the boxes that are so or have one, and Keypoints the points that are not absent.
	Ignored   int64 `json:"ignored,omitempty"`
	Outlines  int64 `json:"outlines,omitempty"`
	Keypoints int64 `json:"keypoints,omitempty"`
}

// Class counts one class.
type Class struct {
	ID    int64  `json:"id"`
	Name  string `json:"name,omitempty"`
	Count int64  `json:"count"`
}

// Histogram counts how often each number came.
type Histogram map[int64]int64

// Range returns the least and the greatest number.
func (h Histogram) Range() (r Range[int64]) {
	for n := range h {
		r.add(n)
	}
	return r
}

// Range is the least and the greatest of some numbers.
type Range[N int64 | float32] struct {
	Min N `json:"min"`
	Max N `json:"max"`

	seen bool
}

// IsZero reports whether there were no numbers.
func (r Range[N]) IsZero() bool { return !r.seen }

func (r *Range[N]) add(n N) {
	if !r.seen || n < r.Min {
		r.Min = n
	}
	if !r.seen || n > r.Max {
		r.Max = n
	}
	r.seen = true
}

func (r *Range[N]) merge(other Range[N]) {
	if other.seen {
		r.add(other.Min)
		r.add(other.Max)
	}
}
