package encode

import (
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
)

// background names the class 0, which the ImageNet scripts leave unused.
const background = "(background)"

// followConvention settles the names under which samples are written.
func (p *Plan) followConvention() error {
	convention := p.options.Schema
	switch p.names = p.listing.Schema(); {
	case convention == schema.Own:
	case p.listing.NotImages:
		return problem.Optionf("--schema is for images, and --bytes says that these are none")
	case convention == schema.ImageNet && p.listing.LabelKind != schema.Class:
		return problem.Optionf("the schema imagenet needs classes: add --label-kind class")
	case convention == schema.ImageNet:
		p.names = convention.Schema()
		return nil
	default:
		p.names = convention.Schema()
	}
	if !p.listing.HasBoxes {
		p.names.Boxes = ""
	}
	return nil
}

// features gives the manifest each feature's type.
func (p *Plan) features() map[string]string {
	own := p.listing.Schema()
	features := map[string]string{}
	for name, kind := range p.listing.Kinds() {
		if p.options.Schema == schema.Own || !slices.Contains([]string{own.Image, own.Label, own.Key, own.Boxes, own.BoxSlices}, name) {
			features[name] = kind.String()
		}
	}
	for name, kind := range p.names.Kinds(p.listing.LabelKind) {
		features[name] = kind.String()
	}
	return features
}
