// Package extract turns shards back into image files, with a table of their
// labels and a recipe from which packing rebuilds the same samples.
package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
)

// The files that are written beside the images. Lists of classes join them where ids are not those of the sorted names.
const (
	TableName  = "labels.csv"
	RecipeName = "pack.yml"
)

// Options adjust Run. The zero value extracts every sample.
type Options struct {
	// Schema names the image and the label where no convention does.
	Schema schema.Options
	// Limit, if set, is the most samples to extract.
	Limit int
	// SkipBad leaves out the records that hold no sample. Otherwise one ends the run.
	SkipBad bool
	// Store holds the output. The default is the local disk.
	Store store.Store
	// Workers is the number of files that are written at once. They mostly wait for the disk, so the default is 16.
	Workers int
	// Progress, if set, is told how many samples are done. The total is -1.
	Progress func(done, total int64)
}

// Report is what Run did.
type Report struct {
	Records int `json:"records"`
	// Renamed counts the samples whose path is not their key, which the table then has as well.
	Renamed int `json:"renamed"`
	// LeftOut names the features that are in neither the files nor the table.
	LeftOut []string `json:"left_out"`
	// Renumbered is set where packing will give other class ids, since these are negative or over a million.
	Renumbered bool `json:"renumbered"`
	// Skipped lists the records that Options.SkipBad left out.
	Skipped problem.List `json:"-"`
}

// Run writes each image under its key in folder, which must be new or empty. A key
// that is taken, or is no safe path, is changed. If Run fails, it removes what it wrote.
func Run(ctx context.Context, in *inspect.Input, folder string, options Options) (*Report, error) {
	options.Store, options.Workers = store.OrDefault(options.Store), cmp.Or(max(options.Workers, 0), 16)
	if err := in.Err(); err != nil {
		return nil, err
	}
	j := &job{Options: options, in: in, folder: folder, table: newTable(in.Files[0].Manifest()), done: progress.Counter{Report: options.Progress, Total: -1}}
	if j.table.plainBytes != "" {
		j.Schema.Image = cmp.Or(j.Schema.Image, j.table.plainBytes)
	}
	if err := j.checkEmpty(ctx); err != nil {
		return nil, problem.InFile(folder, err)
	}
	if err := j.run(ctx); err != nil {
		for _, path := range slices.Backward(j.made) {
			_ = j.Store.Remove(context.WithoutCancel(ctx), path)
		}
		return nil, err
	}
	j.report.Records, j.report.LeftOut = len(j.table.rows), slices.AppendSeq([]string{}, maps.Keys(j.table.leftOut))
	slices.Sort(j.report.LeftOut)
	return &j.report, nil
}

type job struct {
	Options
	in     *inspect.Input
	folder string
	sample inspect.Sample
	names  *names
	table  *table
	made   []string // Each folder comes ahead of what it holds.
	done   progress.Counter
	report Report
}

// file is an image on its way to the store.
type file struct {
	path    string
	content []byte
	err     error
}

func (j *job) checkEmpty(ctx context.Context) error {
	for _, err := range j.Store.List(ctx, j.folder) {
		if !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, errors.New("it is not empty: choose a new folder"))
		}
		j.made = []string{j.folder}
	}
	return j.Store.MakeFolder(ctx, j.folder)
}

// add returns the path of something that is about to be made.
func (j *job) add(name string) string {
	j.made = append(j.made, store.Join(j.folder, name))
	return j.made[len(j.made)-1]
}

func (j *job) run(ctx context.Context) error {
	// The recipe stays empty until all else is there, and meanwhile shows whether the store ignores case.
	recipePath := j.add(RecipeName)
	if err := store.WriteFile(ctx, j.Store, recipePath, nil); err != nil {
		return err
	}
	_, err := j.Store.Stat(ctx, store.Join(j.folder, "PACK.YML"))
	j.names = newNames(err == nil, TableName, RecipeName, "classes.txt", "box-classes.txt")

	err = pool.Ordered[*file]{
		Workers: j.Workers,
		Produce: j.walk,
		Work:    func(ctx context.Context, _ int, f *file) { f.err = store.WriteFile(ctx, j.Store, f.path, f.content) },
		Consume: func(f *file) error { return f.err },
	}.Run(ctx)
	if err != nil {
		return err
	} else if len(j.table.rows) == 0 {
		return cmp.Or[error](j.report.Skipped[:min(len(j.report.Skipped), 1)].Err(), problem.InFilef(j.in.Path, "there are no records"))
	}
	return j.describe(ctx, recipePath)
}

// describe writes all that is no image.
func (j *job) describe(ctx context.Context, recipePath string) error {
	settings := map[string]any{"source": ".", "labels": TableName}
	for _, kind := range []struct {
		setting string
		met     classes
		known   []string
	}{{"classes", j.table.classes, j.sample.Classes}, {"box-classes", j.table.boxClasses, j.sample.BoxClassNames}} {
		list, renumbered := kind.met.settle(kind.known)
		if j.report.Renumbered = j.report.Renumbered || renumbered; list == nil {
			continue
		}
		name := kind.setting + ".txt"
		settings[kind.setting] = name
		if err := store.WriteFile(ctx, j.Store, j.add(name), []byte(strings.Join(list, "\n")+"\n")); err != nil {
			return err
		}
	}
	text, recipe, err := j.table.render(settings, j.report.Renamed > 0)
	if err == nil {
		err = store.WriteFile(ctx, j.Store, j.add(TableName), text)
	}
	if err != nil {
		return err
	}
	return store.WriteFile(ctx, j.Store, recipePath, recipe)
}

func (j *job) walk(ctx context.Context, submit func(*file) error) (err error) {
	full := func() bool { return j.Limit > 0 && len(j.table.rows) == j.Limit }
	for i := 0; i < len(j.in.Files) && err == nil && !full(); i++ {
		_, err = j.in.Files[i].Walk(ctx, nil, func(r inspect.Record) error {
			if err := j.extract(ctx, r, submit); err != nil || !full() {
				return err
			}
			return inspect.ErrStop
		})
	}
	return err
}

func (j *job) extract(ctx context.Context, r inspect.Record, submit func(*file) error) error {
	row, err := j.read(r)
	if _, wrongCall := errors.AsType[*problem.OptionError](err); err != nil && j.SkipBad && !wrongCall {
		j.report.Skipped = append(j.report.Skipped, problem.Of(err)...)
		return nil
	} else if err != nil {
		return err
	}
	newFolders := j.name(row, len(r.File.Manifest().Features) > 0)
	for _, name := range newFolders {
		if err := j.Store.MakeFolder(ctx, j.add(name)); err != nil {
			return err
		}
	}
	for i, name := range row.paths {
		if err := submit(&file{path: j.add(name), content: bytes.Clone(j.sample.Images[i])}); err != nil {
			return err
		}
	}
	j.done.Add(1)
	return nil
}

func (j *job) read(r inspect.Record) (*row, error) {
	if err := j.sample.Read(r, j.Schema); err != nil {
		return nil, err
	}
	row, err := j.table.add(&j.sample, r.File.Split)
	if err != nil {
		return nil, r.Problem(string(j.sample.Key), err)
	}
	return row, nil
}

// name gives a row its paths. A volume becomes a folder of slices. Only another writer's key is given an extension.
func (j *job) name(row *row, ours bool) (newFolders []string) {
	images, wanted := j.sample.Images, row.key
	if len(images) == 1 && !ours && !codec.HasImageExtension(wanted) {
		wanted = strings.ReplaceAll(wanted, ":", "-") + codec.Sniff(images[0]).Extension()
	}
	if row.name, newFolders = j.names.claim(wanted); row.name != row.key {
		j.report.Renamed++
	}
	if len(images) == 1 {
		row.paths = []string{row.name}
		return newFolders
	}
	for i, image := range images {
		row.paths = append(row.paths, fmt.Sprintf("%s/%04d%s", row.name, i, codec.Sniff(image).Extension()))
	}
	return append(newFolders, row.name)
}
