package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// containerSize is about how many bytes a tar or a Parquet file holds.
const containerSize = 500 << 20

// container is a format with many samples in a file.
type container struct {
	ending string
	start  func(to io.Writer, d *portable.Description) containerWriter
}

var containers = map[string]container{"webdataset": {".tar", newTarWriter}, "parquet": {".parquet", newParquetWriter}}

type containerWriter interface {
	write(e *entry) error
	// Close ends the format, and leaves the file open.
	io.Closer
}

// entry is a sample as a container takes it.
type entry struct {
	key      string
	number   int      // In its split.
	pictures [][]byte // In the order of the description's Pictures.
	features proto.View
}

// list returns the values of one feature.
func (e *entry) list(name string) sample.List {
	value := e.features.Get(name)
	return sample.List{Kind: value.Kind(), Bytes: value.AppendBytes(nil), Floats: value.AppendFloats(nil), Ints: value.AppendInts(nil)}
}

// export reads the records twice: to learn the columns and the number of files, and to write them.
type export struct {
	*job
	container
	description portable.Description
	described   sample.Spec
	splits      map[string]*exportedSplit
	unfit       map[string]bool // The features that hold bytes which are no text.
	single      map[string]bool // The fields that hold one value.
	listed      map[string]bool // The features that the description has.
	staged      []string        // The files that are written under hidden names, until all are whole.
	entry       entry
	builder     proto.Builder
	encoded     []byte
}

type exportedSplit struct {
	samples, written int
	bytes            int64
	file             io.WriteCloser
	writer           containerWriter
}

func (j *job) export(ctx context.Context, format container) error {
	e := &export{job: j, container: format, splits: map[string]*exportedSplit{}, unfit: map[string]bool{}, single: map[string]bool{}, listed: map[string]bool{}}
	if j.table.plainBytes {
		return problem.Optionf("{Options.Format} is for images, and this data set holds plain bytes")
	} else if err := e.each(ctx, e.survey); err != nil {
		return err
	} else if j.report.Records == 0 {
		return j.errEmpty()
	}
	d := &e.description
	d.Transform = j.storedTransform()
	d.Features = slices.DeleteFunc(d.Features, func(f portable.Feature) bool { return e.unfit[f.Name] })
	d.Fields = slices.DeleteFunc(d.Fields, func(f sample.Field) bool { return e.unfit[f.Name] })
	j.report.LeftOut, j.report.Recipe = j.leftOut(), j.folder
	err := e.each(ctx, func(split string) error { return e.write(ctx, split) })
	for _, split := range e.splits {
		if split.file != nil {
			err = fileio.Finish(split.file, cmp.Or(err, errChanged))
		}
	}
	if err == nil && format.ending == ".tar" {
		err = j.publish(ctx, portable.FileName, fileio.JSON(d))
	}
	for _, name := range e.staged {
		if err == nil {
			err = fileio.Promote(ctx, j.Store, j.add(name), address.Join(j.folder, hidden(name)), nil)
		}
	}
	return err
}

var errChanged = errors.New("the shards changed while they were read")

// each visits the samples, each with e.entry set.
func (e *export) each(ctx context.Context, visit func(split string) error) error {
	count := 0
	e.report.Skipped = nil
	return e.walkRecords(ctx, func() int { return count }, func(r input.Record) error {
		if err := e.read(r); err != nil {
			return e.skip(err)
		}
		count++
		return visit(splits.Fit(cmp.Or(r.File.Split, splits.Default)))
	})
}

func (e *export) read(r input.Record) error {
	s := &e.sample
	if err := s.Read(r); err != nil {
		return err
	}
	e.entry.key, e.entry.pictures = strings.ToValidUTF8(strings.ReplaceAll(string(s.Key), "\x00", "\xff"), "\ufffd"), e.entry.pictures[:0]
	e.builder.Reset()
	err := e.describe(s.Spec)
	for i := 0; i < len(s.Values) && err == nil; i++ {
		err = e.addValue(&s.Spec[i], s.Values[i])
	}
	if e.encoded = e.builder.Append(e.encoded[:0]); err == nil {
		err = e.entry.features.Parse(e.encoded)
	}
	if err != nil {
		return r.Problem(e.entry.key, err)
	}
	return nil
}

// describe takes the fields of the first sample, which all others must share.
func (e *export) describe(spec sample.Spec) error {
	if e.described != nil {
		if &e.described[0] != &spec[0] && !reflect.DeepEqual(e.described, spec) {
			return errors.New("its fields are not those of the samples before it")
		}
		e.described = spec
		return nil
	}
	d := &e.description
	e.described, d.Fields, d.Classes = spec, spec.Clone(), map[string][]string{}
	for _, f := range spec {
		e.single[f.Name] = f.Count == 1 || f.Kind == "class" || f.Kind == "text"
	}
	for f := range spec.All() {
		if f.Name == sample.Label {
			d.Charset = f.Charset
		}
		if len(f.Classes) > 0 {
			d.Classes[f.Name] = f.Classes
		}
	}
	return nil
}

func (e *export) addValue(f *sample.Field, value sample.Value) error {
	switch value := value.(type) {
	case *sample.Image:
		if f.Stack || len(value.Files) != 1 {
			return problem.Optionf("{Options.Format} has no form for volumes: leave it out to get a folder of slices for each")
		}
		if value == sample.First[*sample.Image](&e.sample.Sample) {
			e.entry.pictures = slices.Insert(e.entry.pictures, 0, value.Files[0])
		} else {
			e.entry.pictures = append(e.entry.pictures, value.Files[0])
		}
	case interface {
		Encoded(*sample.Field) ([]byte, error)
	}:
		file, err := value.Encoded(f)
		e.entry.pictures = append(e.entry.pictures, file)
		return err
	default:
		return value.Store(f, &e.builder)
	}
	return nil
}

func (e *export) survey(name string) error {
	if e.splits[name] == nil {
		e.splits[name] = &exportedSplit{}
	}
	split, d := e.splits[name], &e.description
	split.samples, split.bytes, e.report.Records = split.samples+1, split.bytes+int64(len(e.encoded)), e.report.Records+1
	for _, picture := range e.entry.pictures {
		split.bytes += int64(len(picture))
	}
	for name, value := range e.entry.features.All() {
		if !e.listed[string(name)] {
			e.listed[string(name)] = true
			d.Features = append(d.Features, portable.Feature{Name: string(name), Kind: value.Kind(), Single: e.single[string(name)]})
		}
		if slices.ContainsFunc(value.AppendBytes(nil), func(text []byte) bool { return !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 }) {
			e.unfit[string(name)] = true
		}
	}
	e.noteFeatures()
	for i := range e.sample.Spec {
		for _, feature := range e.sample.Features(i) {
			e.features[feature] = !e.unfit[e.sample.Spec[i].Name]
		}
	}
	return nil
}

// write adds the entry to its split's open file. Files are named as on the Hugging Face hub.
func (e *export) write(ctx context.Context, name string) (err error) {
	split := e.splits[name]
	if split == nil || split.written == split.samples {
		return errChanged
	}
	perFile := (split.samples-1)/int(split.bytes/containerSize+1) + 1
	if split.file == nil {
		name = fmt.Sprintf("%s-%05d-of-%05d%s", name, split.written/perFile, (split.samples-1)/perFile+1, e.ending)
		if !address.IsURL(e.folder) { // An upload appears whole or not at all.
			name, e.staged = hidden(name), append(e.staged, name)
		}
		path := e.add(name)
		if split.file, err = e.Store.Create(ctx, path); err != nil {
			return problem.InFile(path, err)
		}
		split.writer = e.start(split.file, &e.description)
	}
	e.entry.number = split.written
	err = split.writer.write(&e.entry)
	if split.written++; err == nil && (split.written%perFile == 0 || split.written == split.samples) {
		err, split.file = fileio.Finish(split.file, split.writer.Close()), nil
	}
	e.done.Add(1)
	return err
}
