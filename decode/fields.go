package decode

import (
	"maps"
	"net/url"
	"slices"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// fields says which fields of the input's samples go into a batch, and how a text label is numbered.
type fields struct {
	all     sample.Spec         // The input's.
	kept    sample.Spec         // Those that are transformed and collated.
	sources []int               // The position in all of each that is kept.
	classes map[string][]string // The names of class ids, by feature.
	// renumbered has the features whose class ids differ between a mix and the records of one of its sets.
	renumbered map[string]bool
	// text is the position in kept of the label if that is text, and otherwise -1.
	text           int
	padder         *label.Padder // Nil unless dense targets are wanted.
	widthReduction int
}

// chooseFields keeps the first image, the label, the annotations, captions and ids. It keeps another list
// only if data.everyField is set and Options.Features does not make a column of it.
func chooseFields(data dataset, options *Options) (*fields, error) {
	spec := data.spec
	f := &fields{all: spec.Clone(), text: -1, widthReduction: options.WidthReduction, classes: map[string][]string{}, renumbered: map[string]bool{}}
	maps.Copy(f.classes, data.description.FeatureClasses)
	for field := range spec.All() {
		f.classes[field.ClassFeature()] = field.Classes
		f.renumbered[field.ClassFeature()] = slices.ContainsFunc(data.mixed, func(set mixedSet) bool {
			return set.shards != nil && set.newIDs[field.Name] != nil
		})
	}
	firstImage := slices.IndexFunc(spec, func(field sample.Field) bool { return is[*sample.Image](&field) })
	if firstImage < 0 && !options.FeaturesOnly {
		return nil, problem.Optionf("the samples have %s and no image: read those with {Options.Features}", human.List(fieldNames(spec)))
	}
	for i := 0; i < len(spec) && !options.FeaturesOnly; i++ {
		field := &f.all[i]
		if field.Name == sample.Label && is[*sample.Text](field) {
			if err := f.numberText(field, options); err != nil {
				return nil, err
			}
			f.text = len(f.kept)
		}
		isFeature := func(field sample.Field) bool {
			return slices.ContainsFunc(options.Features, func(feature Feature) bool { return feature.Name == field.Name })
		}
		if column := slices.IndexFunc(field.Columns, isFeature); column >= 0 {
			return nil, problem.Optionf("a batch has %q already, with a row for each object that the steps leave: take it out of {Options.Features}", field.Columns[column].Name)
		} else if isFeature(*field) && is[sample.Mover](field) && field.ArrayName() == url.PathEscape(field.Name) {
			return nil, problem.Optionf("a batch has %q already, moved with its image: take it out of {Options.Features}", field.Name)
		}
		wanted := data.everyField || field.Name == sample.Captions && is[*sample.Texts](field) || field.Name == sample.ImageID && isAnnotated(spec)
		if i == firstImage || field.Name == sample.Label || is[sample.Mover](field) || !is[sample.Flat](field) || wanted && !isFeature(*field) {
			f.kept, f.sources = append(f.kept, *field), append(f.sources, i)
			f.kept[len(f.kept)-1].Outlines = field.Outlines && options.InstanceMasks
		}
	}
	if options.InstanceMasks && !slices.ContainsFunc(f.kept, func(field sample.Field) bool { return field.Outlines }) {
		return nil, problem.Optionf("{Options.InstanceMasks} needs objects that have outlines, and these samples have none")
	}
	if f.text < 0 && (options.Encoder != nil || options.Dense || options.WidthReduction > 0) {
		return nil, problem.Optionf("a charset, dense targets and a width reduction are for text labels, and these batches have none")
	}
	return f, nil
}

// isAnnotated reports whether the samples have something that is scored by their image's id.
func isAnnotated(spec sample.Spec) bool {
	return slices.ContainsFunc(spec, func(f sample.Field) bool { return is[sample.Mover](&f) || f.Name == sample.Captions })
}

// is reports whether a field's values have the type V.
func is[V any](field *sample.Field) bool {
	_, ok := field.New().(V)
	return ok
}

// numberText gives a text label its encoder.
func (f *fields) numberText(field *sample.Field, options *Options) (err error) {
	switch {
	case options.Encoder != nil:
		field.Encoder = options.Encoder
	case field.Encoder != nil:
	case len(field.Charset) == 0: // A charset guessed from one split could number another split differently.
		return problem.Optionf("the labels are text, and the data does not list their characters: give them with {Options.Encoder}")
	default:
		field.Encoder, err = label.NewCharsetOf(field.Charset, options.Labels)
	}
	if err == nil && options.Dense {
		f.padder, err = label.NewPadder(field.Encoder, options.DenseLength)
	}
	return problem.Usage.Wrap(err)
}

func (f *fields) encoder() label.Encoder {
	if f.text < 0 {
		return nil
	}
	return f.kept[f.text].Encoder
}

// pick sets into to the kept values of a whole sample.
func (f *fields) pick(into, whole *sample.Sample) {
	into.Key, into.Values = whole.Key, into.Values[:0]
	for _, i := range f.sources {
		into.Values = append(into.Values, whole.Values[i])
	}
}

// checkFit returns an error if a text label is too long for its dense target, or for the time steps of its image.
func (f *fields) checkFit(s *sample.Sample, out *finished) (err error) {
	if f.text < 0 {
		return nil
	}
	ids := s.Values[f.text].(*sample.Text).IDs
	if f.padder != nil {
		err = f.padder.Check(ids)
	}
	if err == nil && f.widthReduction > 0 {
		err = label.CheckSteps(ids, out.image.Shape[out.image.WidthAxis], f.widthReduction)
	}
	return err
}

// batchSteps returns the batch steps that turn a text label into targets.
func (f *fields) batchSteps() (steps []batchStep) {
	if f.text >= 0 {
		steps = append(steps, sparseTargets)
	}
	if f.padder != nil {
		steps = append(steps, denseTargets(f.padder))
	}
	return steps
}
