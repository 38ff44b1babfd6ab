package source

import (
	"cmp"
	"context"
	"encoding/gob"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/protocol"
)

func init() { gob.Register(pairReader{}) }

// trialEnding follows a subset's name to ask for its trials, as in pyannote's test_trial.
const trialEnding = "_trial"

// listTrials makes a sample of each trial: its two files, and the class 1 if they match.
func listTrials(ctx context.Context, t *Tree, subset string) (Samples, error) {
	if o := &t.Options; len(o.Columns) > 0 || o.LabelColumn+o.GroupColumn != "" {
		return Samples{}, problem.Optionf("a trial has two files and a label, and no columns")
	}
	chosen, err := openProtocol(ctx, t)
	if err != nil {
		return Samples{}, err
	}
	trials, err := chosen.Trials(ctx, subset)
	if err != nil {
		return Samples{}, err
	}
	t.labels.wanted = cmp.Or(t.labels.wanted, schema.Class)
	spec, files := baseSpec(t), map[*protocol.File]Item{}
	items, err := t.listing.keep(make([]Item, len(trials)), func(i int, item *Item) (err error) {
		pair := trials[i].Files
		*item = Item{Key: pair[0].URI + " " + pair[1].URI, Split: subset + trialEnding, Label: trials[i].Reference}
		for _, file := range pair {
			found, known := files[file]
			if !known {
				if found.Key, found.Size, err = file.Find(ctx); err != nil {
					return problem.InFile(t.origin.path, err)
				}
			}
			files[file], item.Size = found, item.Size+found.Size
		}
		item.Attach(nil, files[pair[0]].Key, files[pair[1]].Key)
		return nil
	})
	if labels := classField(spec); labels != nil {
		labels.Classes = numbered(2)
	}
	return Samples{Spec: slices.Insert(spec, 1, sample.Field{Name: "partner", Kind: spec[0].Kind}), Items: items, Reader: pairReader{}}, err
}

// pairReader puts an item's two files into its first two fields.
type pairReader struct{}

func (pairReader) Read(ctx context.Context, from *Listing, item *Item, into *sample.Sample) (err error) {
	for i := 0; i < 2 && err == nil; i++ {
		switch value := into.Values[i].(type) {
		case *sample.Image:
			value.Files, err = from.ReadFiles(ctx, value.Files, item.Files()[i])
		case *sample.Bytes:
			value.Values, err = from.ReadFiles(ctx, value.Values, item.Files()[i])
		}
	}
	return err
}
