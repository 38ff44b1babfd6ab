// Package portable describes the samples that extract writes as Parquet or WebDataset, so that packing brings them back whole.
//
// Each image, mask and target is a file. The key, the label and each feature of the other fields is a column.
package portable

import (
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

const (
	// MetadataKey names the Description in a Parquet footer.
	MetadataKey = "tfshard"
	// FileName names it beside a WebDataset's tars.
	FileName = "tfshard.json"
	// RecipeName names the recipe beside samples that are extracted as files.
	RecipeName = "pack.yml"
	// KeyColumn holds each sample's key.
	KeyColumn = "key"
)

// Description is stored as JSON.
type Description struct {
	Fields   sample.Spec         `json:"fields"`
	Classes  map[string][]string `json:"classes,omitempty"` // By field.
	Charset  []string            `json:"charset,omitempty"`
	Features []Feature           `json:"features"`
	// Transform is the steps that the pictures went through when they were packed.
	Transform string `json:"transform,omitempty"`
}

// Feature is a column.
type Feature struct {
	Name string     `json:"name"`
	Kind proto.Kind `json:"kind"`
	// Single says that it holds one value or null, in place of a list.
	Single bool `json:"single,omitempty"`
}

// IsPicture reports whether a field's value is a file.
func IsPicture(f *sample.Field) bool {
	return f.Kind == "image" || f.Kind == "mask" || f.Kind == "target"
}

// Pictures names the fields that are files. The first image leads.
func (d *Description) Pictures() []string {
	image := slices.IndexFunc(d.Fields, func(f sample.Field) bool { return f.Kind == "image" })
	names := []string{d.Fields[image].Name}
	for i := range d.Fields {
		if IsPicture(&d.Fields[i]) && i != image {
			names = append(names, d.Fields[i].Name)
		}
	}
	return names
}

// MemberName is what stands for a field in the name of a WebDataset's member.
func MemberName(field string) string { return splits.Fit(strings.ToLower(field)) }
