package source

import (
	"cmp"
	"context"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// looseImages takes every image, wherever it lies. Options say where the labels are: in names, in files beside the images, or nowhere.
type looseImages struct{}

func (looseImages) Recognizes(ctx context.Context, t *Tree) bool {
	return t.labels.from != "" && (t.Options.Layout != dicomLayout || t.Options.LabelFrom == "") && !holdsContainers(ctx, t) &&
		(len(t.Options.Columns) == 0 || !metadataFiles{}.Recognizes(ctx, t))
}

func (looseImages) List(ctx context.Context, t *Tree) (Samples, error) {
	t.labels.from = cmp.Or(t.labels.from, fromNowhere)
	return listImages(ctx, t)
}

// listImages makes a sample of each image. Its label comes later, from where t.labels says.
func listImages(ctx context.Context, t *Tree) (Samples, error) {
	items, err := t.images(ctx)
	return Samples{Spec: baseSpec(t), items: items}, err
}

// baseSpec returns the fields for a sample's files and its label.
func baseSpec(t *Tree) sample.Spec {
	spec := sample.Spec{{Name: "image", Kind: "image", Stack: t.Options.VolumeColumn != ""}}
	if len(t.Options.Bytes) > 0 {
		spec = sample.Spec{{Name: bytesField, Kind: "bytes"}}
	}
	switch t.labels.kind() {
	case schema.Class:
		return append(spec, sample.Field{Name: sample.Label, Kind: "class"})
	case schema.Text:
		return append(spec, sample.Field{Name: sample.Label, Kind: "text"})
	default:
		return spec
	}
}
