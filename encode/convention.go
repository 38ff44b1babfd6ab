package encode

import (
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
)

// background names the class 0, which the ImageNet scripts leave unused.
const background = "(background)"

// namesFor returns the names under which a listing's samples are written.
func namesFor(convention schema.Convention, listing *source.Listing) (names schema.Schema, _ error) {
	switch names = listing.Schema(); {
	case convention == schema.Own:
	case listing.NotImages:
		return names, problem.Optionf("{Options.Schema} is for images, and these samples have none")
	case convention == schema.ImageNet && listing.LabelKind != schema.Class:
		return names, problem.Optionf("the schema imagenet needs classes: add {source.Options.LabelKind=class}")
	case convention == schema.ImageNet:
		return convention.Schema(), nil
	default:
		names = convention.Schema()
	}
	if !listing.HasBoxes {
		names.Boxes = ""
	}
	return names, nil
}

// features gives the manifest each feature's type.
func (p *plan) features() map[string]string {
	own := p.listing.Schema()
	features := map[string]string{}
	for name, kind := range p.listing.Kinds() {
		if p.format.Schema == schema.Own || !slices.Contains([]string{own.Image, own.Label, own.Key, own.Boxes, own.BoxSlices}, name) {
			features[name] = kind.String()
		}
	}
	for name, kind := range p.format.names.Kinds(p.listing.LabelKind) {
		features[name] = kind.String()
	}
	return features
}
