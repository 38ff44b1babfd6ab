package protocol

import (
	"context"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
)

// Trial asks whether two files have the same speaker or face. Its Reference is "1" if they do, and else "0".
type Trial struct {
	Reference string
	Files     [2]*File
}

// Trials reads the lists that a subset names as trial. Each line is a reference and two ids.
func (p *Protocol) Trials(ctx context.Context, subset string) (trials []Trial, _ error) {
	files, err := p.Subset(ctx, subset)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, file := range files {
		if e := file.entry; len(e.fields["trial"].values) > 0 && !slices.Contains(entries, e) {
			entries = append(entries, e)
			more, err := e.trials(ctx, *file)
			if trials = append(trials, more...); err != nil {
				return nil, err
			}
		}
	}
	if len(trials) == 0 {
		return nil, problem.InFilef(p.file, "%s has no trials in %s", p.Name, subset)
	}
	return trials, nil
}

func (e *entry) trials(ctx context.Context, like File) (trials []Trial, _ error) {
	list, byID := e.locate(ctx, like.fill(e.fields["trial"].values[0])), map[string]*File{}
	text, err := e.registry.readText(ctx, list)
	for number, line := range table.Lines(text) {
		words := strings.Fields(table.Trim(line))
		if len(words) != 3 || words[0] != "0" && words[0] != "1" {
			return nil, problem.InFilef(list, "line %d is not 0 or 1 and then two ids", number)
		}
		for _, id := range words[1:] {
			if like.URI = id; byID[id] == nil {
				byID[id] = new(like)
			}
		}
		trials = append(trials, Trial{words[0], [2]*File{byID[words[1]], byID[words[2]]}})
	}
	return trials, err
}
