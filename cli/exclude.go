package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/store"
)

// exclusion is the flag --exclude, and the list that it names.
type exclusion struct {
	path string
	keys *sample.KeyList
}

func (e *exclusion) flag() cli.Flag {
	return sets("Exclude", text("exclude", "leave out the samples whose keys are the lines of `FILE`, as audit writes it", &e.path))
}

// read returns nil if the flag was not given.
func (e *exclusion) read(ctx context.Context) (*sample.KeyList, error) {
	if e.path == "" {
		return nil, nil
	}
	files, path := fileio.Conceal(store.OrDefault(nil), e.path)
	file, err := fileio.OpenStream(ctx, files, path)
	if err == nil {
		defer file.Close()
		e.keys, err = sample.ReadKeyList(file)
	}
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	e.keys.Name = path
	return e.keys, nil
}

// describe warns of the keys that matched no sample.
func (e *exclusion) describe(out *output) {
	if unused := e.keys.Unused(); len(unused) > 0 {
		out.fields["unmatched_keys"] = unused
		out.note("warning: no sample has these keys of %s: %s", e.keys.Name, human.List(unused))
	}
}
