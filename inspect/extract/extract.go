// Package extract turns shards back into image files, with a table of their labels, their
// annotations as COCO and as masks, and a recipe from which packing rebuilds the same samples.
package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/files/outfile"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
)

// The files that are written beside the images.
const tableName, recipeName, idsName = "labels.csv", portable.RecipeName, "ids.json"

// maxWaiting bounds the bytes of the files that wait to be written. More would not keep a disk any busier.
const maxWaiting = 256 << 20

// Options adjust Run. The zero value extracts every sample.
type Options struct {
	// Format is "webdataset" or "parquet", for tars or tables in place of a file for each image.
	Format string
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
	// Recipe is the path from which to pack the samples again.
	Recipe string `json:"recipe"`
	// Skipped lists the records that Options.SkipBad left out.
	Skipped problem.List `json:"-"`
}

// Run writes each image under its key in folder, which must be new or empty. A key
// that is taken, or is no safe path, is changed. If Run fails, it removes what it wrote.
func Run(ctx context.Context, in *inspect.Input, folder string, options Options) (*Report, error) {
	options.Store, options.Workers = store.OrDefault(options.Store), cmp.Or(max(options.Workers, 0), budget.Requests(16))
	if in.Err != nil {
		return nil, in.Err
	} else if _, known := containers[options.Format]; !known && options.Format != "" {
		return nil, problem.Optionf("{Options.Format} takes webdataset or parquet")
	}
	j := &job{
		Options: options, in: in, folder: folder, sample: input.Sample{Options: options.Schema},
		table: table{byName: map[string]*feature{}}, held: map[string]bool{}, features: map[string]bool{},
		done: progress.Counter{Report: options.Progress, Total: -1},
	}
	stored := in.Files[0].Manifest().Features
	j.ours = len(stored) > 0
	if stored["data"] != "" && stored["image"] == "" && stored["image/encoded"] == "" {
		j.table.plainBytes, j.sample.Options.Image = true, cmp.Or(options.Schema.Image, "data")
	}
	if err := j.checkEmpty(ctx); err != nil {
		return nil, problem.InFile(folder, err)
	}
	if err := j.run(ctx); err != nil {
		for _, made := range slices.Backward(j.made) {
			_ = j.Store.Remove(context.WithoutCancel(ctx), made)
		}
		return nil, err
	}
	return &j.report, nil
}

type job struct {
	Options
	in          *inspect.Input
	ours        bool // Packing made the set, so its keys are paths.
	folder      string
	sample      input.Sample
	names       *names
	table       table
	annotations annotations
	held        map[string]bool // The fields that the annotations hold.
	features    map[string]bool // All that were met, and whether the files or the table have each.
	mapping     *schema.Mapping // The latest whose features were noted.
	made        []string        // Each folder comes ahead of what it holds.
	folders     []string        // Those of made that lie in the job's folder.
	done        progress.Counter
	report      Report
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
	return nil
}

// add returns the path of a new file or folder, and notes it for removal if the run fails.
func (j *job) add(name string) string {
	j.made = append(j.made, address.Join(j.folder, name))
	return j.made[len(j.made)-1]
}

func (j *job) makeFolders(ctx context.Context, names []string) error {
	for _, name := range names {
		folder := j.add(name)
		if err := j.Store.MakeFolder(ctx, folder); err != nil {
			return err
		}
		j.folders = append(j.folders, folder)
	}
	return nil
}

// hidden returns the name of a file while it is written. No sample gets such a name.
func hidden(name string) string { return "." + name }

// publish writes a file that appears whole or not at all.
func (j *job) publish(ctx context.Context, name string, content fileio.Content) error {
	return fileio.PublishVia(ctx, j.Store, j.add(name), address.Join(j.folder, hidden(name)), content)
}

func (j *job) run(ctx context.Context) error {
	if err := fileio.MakeDurableFolder(ctx, j.Store, j.folder); err != nil {
		return problem.InFile(j.folder, err)
	} else if j.Format != "" {
		return j.export(ctx, containers[j.Format])
	}
	// The recipe stays empty until the end. Looking it up in capitals shows whether the store ignores case.
	j.report.Recipe = j.add(recipeName)
	if err := fileio.WriteFile(ctx, j.Store, j.report.Recipe, nil); err != nil {
		return err
	}
	_, err := j.Store.Stat(ctx, address.Join(j.folder, "PACK.YML"))
	j.names = newNames(!errors.Is(err, fs.ErrNotExist), tableName, recipeName, idsName, "classes.txt", "box-classes.txt")

	if err = j.writeFiles(ctx); err != nil {
		return err
	} else if len(j.table.rows) == 0 {
		return j.errEmpty()
	}
	err = j.describe(ctx)
	j.report.Records, j.report.LeftOut = len(j.table.rows), j.leftOut()
	return err
}

// writeFiles writes the files of all samples, several at once.
func (j *job) writeFiles(ctx context.Context) error {
	room := budget.New(min(budget.Limit()/8, maxWaiting))
	var written outfile.Group
	err := pool.Ordered[*file]{
		Workers: j.Workers,
		Produce: func(ctx context.Context, submit func(*file) error) error {
			write := func(name string, content []byte) error {
				if err := room.Take(ctx, int64(len(content))); err != nil {
					return err
				}
				return submit(&file{path: j.add(name), content: bytes.Clone(content)})
			}
			return j.walkRecords(ctx, func() int { return len(j.table.rows) }, func(r input.Record) error { return j.extract(ctx, r, write) })
		},
		Work: func(ctx context.Context, _ int, f *file) {
			defer room.Give(int64(len(f.content)))
			f.err = fileio.Write(ctx, j.Store, f.path, func(out io.Writer) error {
				written.Add(out)
				return fileio.Bytes(f.content)(out)
			})
			f.content = nil
		},
		Consume: func(f *file) error { return f.err },
	}.Run(ctx)
	if err != nil {
		return err
	}
	return written.Sync(j.folder)
}

func (j *job) errEmpty() error {
	return cmp.Or[error](j.report.Skipped[:min(len(j.report.Skipped), 1)].Err(), problem.InFilef(j.in.Path, "there are no records"))
}

// describe writes the annotations, the table and the lists of ids, and then the recipe.
func (j *job) describe(ctx context.Context) error {
	var folders []string
	slices.SortFunc(j.table.rows, func(a, b *row) int { return cmp.Compare(a.name, b.name) })
	files, settings, err := j.annotations.render(&j.table, func(wanted string) string {
		name, newFolders := j.names.claim(wanted)
		folders = append(folders, newFolders...)
		return name
	})
	if err != nil {
		return err
	}
	isUnusual := func(f *feature) bool { return !slices.Contains(usualFields, f.Name) }
	if settings == nil || !j.ours || j.table.labelKind != "" || j.report.Renamed > 0 || slices.ContainsFunc(j.table.features, isUnusual) {
		more, tableSettings := j.table.render(j.report.Renamed > 0, j.ours)
		if maps.Copy(files, more); settings == nil {
			settings = tableSettings
		}
	}
	err = j.makeFolders(ctx, folders)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = fileio.WriteFile(ctx, j.Store, j.add(name), files[name])
		}
	}
	for _, folder := range append(j.folders, j.folder) { // A recipe says that all else is there, even after a crash.
		if err == nil {
			err = j.Store.SyncFolder(ctx, folder)
		}
	}
	if err != nil {
		return err
	}
	if steps := j.storedTransform(); steps != "" {
		settings["stored-transform"] = steps
	}
	recipe, _ := yaml.Marshal(settings) // Strings, numbers and lists of them cannot fail.
	return j.publish(ctx, recipeName, fileio.Bytes(append([]byte("# Packs these files again: tfshard pack "+recipeName+" OUT\n"), recipe...)))
}

// storedTransform returns all steps that any of the images went through when they were packed.
func (j *job) storedTransform() string {
	var pipelines []string
	for _, file := range j.in.Files {
		if steps := file.Manifest().Transform; steps != "" && !slices.Contains(pipelines, steps) {
			pipelines = append(pipelines, steps)
		}
	}
	return strings.Join(pipelines, ",")
}

// walkRecords visits records until Options.Limit samples are taken.
func (j *job) walkRecords(ctx context.Context, taken func() int, visit func(input.Record) error) (err error) {
	full := func() bool { return j.Limit > 0 && taken() == j.Limit }
	for i := 0; i < len(j.in.Files) && err == nil && !full(); i++ {
		err = j.in.Files[i].Walk(ctx, nil, func(r input.Record) error {
			if err := visit(r); err != nil || !full() {
				return err
			}
			return fs.SkipAll
		})
	}
	return err
}

// skip returns a record's error, unless the record may be left out.
func (j *job) skip(err error) error {
	if !j.SkipBad || problem.KindOf(err) == problem.Usage {
		return err
	}
	j.report.Skipped = append(j.report.Skipped, problem.Of(err)...)
	return nil
}

func (j *job) extract(ctx context.Context, r input.Record, write func(name string, content []byte) error) error {
	row, images, err := j.read(r)
	if err != nil {
		return j.skip(err)
	}
	if err := j.makeFolders(ctx, j.name(row, images)); err != nil {
		return err
	}
	for i, name := range row.paths {
		if err := write(name, images[i]); err != nil {
			return err
		}
	}
	for _, p := range row.partners {
		name, _ := j.names.claim(strings.TrimSuffix(row.name, path.Ext(row.name)) + p.ending)
		if err := write(name, p.content); err != nil {
			return err
		} else if row.coco != nil && p.ending == maskEnding {
			row.coco.MaskFile = name
		}
	}
	if row.partners = nil; row.coco != nil {
		row.coco.File = row.name
	}
	j.noteFeatures()
	j.done.Add(1)
	return nil
}

func (j *job) read(r input.Record) (next *row, images [][]byte, err error) {
	if err := j.sample.Read(r); err != nil {
		return nil, nil, err
	}
	if images, err = sample.First[*sample.Image](&j.sample.Sample).Encoded(); err == nil {
		next, err = j.table.add(&j.sample, r.File.Split)
	}
	if err == nil && !j.table.hasVolumes {
		err = j.annotations.add(next, j.sample.Spec, &j.sample.Sample, r.File.Manifest().Transform != "", j.held)
	}
	if err != nil {
		return nil, nil, r.Problem(string(j.sample.Key), err)
	}
	j.table.rows = append(j.table.rows, next)
	return next, images, nil
}

// noteFeatures adds the latest sample's features to j.features.
func (j *job) noteFeatures() {
	s := &j.sample
	for name := range s.View.All() {
		if _, met := j.features[string(name)]; !met {
			j.features[string(name)] = false
		}
	}
	if j.mapping == s.Mapping {
		return
	}
	j.mapping, j.features[s.KeyFeature()] = s.Mapping, true
	image, objects := sample.First[*sample.Image](&s.Sample), sample.First[*sample.Objects](&s.Sample)
	for i, value := range s.Values {
		if field := s.Spec[i].Name; value == image || value == objects || field == sample.Label || field == sample.ImageID || j.held[field] {
			for _, name := range s.Features(i) {
				j.features[name] = true
			}
		}
	}
}

func (j *job) leftOut() []string {
	for name, f := range j.table.byName {
		j.features[name] = !f.unfit || j.held[name]
	}
	maps.DeleteFunc(j.features, func(_ string, kept bool) bool { return kept })
	return append([]string{}, slices.Sorted(maps.Keys(j.features))...)
}

// name gives a row its paths. A volume becomes a folder of slices. Only another writer's key is given an extension.
func (j *job) name(row *row, images [][]byte) (newFolders []string) {
	wanted := row.key
	if len(images) == 1 && !j.ours && !codec.HasImageExtension(wanted) {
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
