package source

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// bytesField holds a file that is no image.
const bytesField = "data"

const defaultMaxSize = 1 << 30

// Reader reads the samples of one Listing. It must be safe for concurrent use, and is closed with the Listing if it is an io.Closer.
// To pack on a cluster, its exported fields are sent there, and its type must be known to gob.Register.
type Reader interface {
	// Read fills a sample, which has a value for each field, and its key, label and group already.
	// The other values still hold the previous sample, whose memory Read may reuse.
	// A class that Read names must be among its field's Classes, or those that Samples.ClassesOf yields.
	Read(ctx context.Context, from *Listing, item *Item, into *sample.Sample) error
}

// Load reads one item. It reuses the sample's memory, so the sample must not borrow from anything else.
// It does not check the sample; a sample.Checker does. It is safe for concurrent use.
func (l *Listing) Load(ctx context.Context, item *Item, into *sample.Sample) error {
	if limit := cmp.Or(l.MaxSize, defaultMaxSize); item.Size > limit {
		return fmt.Errorf("it has %s, and a record may have %s", human.Count(item.Size, "byte"), human.Number(limit))
	}
	l.LoadLabel(item, into)
	if l.reader == nil {
		return l.readFirstField(ctx, item, into)
	}
	if err := l.reader.Read(ctx, l, item, into); err != nil {
		return err
	}
	l.numberNames(into)
	return nil
}

// numberNames gives the classes that a Reader has named their ids, or -1 for a name that the field lacks.
func (l *Listing) numberNames(s *sample.Sample) {
	for f, value := range l.spec.With(s) {
		if objects, ok := value.(*sample.Objects); ok {
			value = &objects.Classes
		}
		if one, ok := value.(*sample.Class); ok && len(one.Name) > 0 {
			one.ID = l.ClassID(f.Name, string(one.Name))
		} else if list, ok := value.(*sample.Classes); ok && len(list.Names) > 0 {
			list.IDs = list.IDs[:0]
			for _, name := range list.Names {
				list.IDs = append(list.IDs, l.ClassID(f.Name, string(name)))
			}
		}
	}
}

// LoadLabel sets only what the listing itself knows of a sample, such as its key, and opens no file.
// It reports whether that includes the label, if the samples have one.
func (l *Listing) LoadLabel(item *Item, into *sample.Sample) bool {
	l.spec.Fit(into)
	into.Key = append(into.Key[:0], item.Key...)
	for i := range l.spec {
		if name := l.spec[i].Name; name == sample.Label {
			l.setName(name, into.Values[i], item.Label)
		} else if name == sample.Group && item.Group != "" {
			l.setName(name, into.Values[i], item.Group)
		}
	}
	return item.Label != "" || l.spec.Index(sample.Label) < 0
}

// setName sets a value that is one text or one class.
func (l *Listing) setName(field string, value sample.Value, name string) {
	switch value := value.(type) {
	case *sample.Text:
		value.Value = append(value.Value[:0], name...)
	case *sample.Class:
		value.ID, value.Name = l.ClassID(field, name), append(value.Name[:0], name...)
	}
}

func (l *Listing) readFirstField(ctx context.Context, item *Item, into *sample.Sample) (err error) {
	names := item.Files()
	if len(names) == 0 {
		names = []string{item.Key}
	}
	switch first := sample.First[sample.Value](into).(type) {
	case *sample.Image:
		first.Pixels = nil
		if first.Files, err = l.ReadFiles(ctx, first.Files, names...); err == nil {
			err = l.refuseByName(names, first.Files)
		}
	case *sample.Bytes:
		first.Values, err = l.ReadFiles(ctx, first.Values, names...)
	default:
		err = problem.Optionf("the layout %s needs a Reader, since its first field is no image", l.Layout)
	}
	return err
}

// refuseByName reports two faults whose messages need the file's name: an empty slice, and a format known only by its extension.
func (l *Listing) refuseByName(names []string, contents [][]byte) error {
	for i, content := range contents {
		if len(content) == 0 && len(names) > 1 { // It would pass for a blank slice.
			return problem.InFilef(l.root.Join(names[i]).Path(), "the file is empty")
		} else if codec.Sniff(content) == codec.Unknown && codec.ByName(names[i]).Refusal() != nil {
			return problem.InFile(l.root.Join(names[i]).Path(), codec.ByName(names[i]).Refusal())
		}
	}
	return nil
}

// Open is Tree.Open, for a Reader whose samples lie inside a file.
func (l *Listing) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return l.root.Join(name).Open(ctx)
}

// ReadFiles returns the contents of files in the source. It reuses the memory of an earlier result, which may be nil.
func (l *Listing) ReadFiles(ctx context.Context, earlier [][]byte, names ...string) (contents [][]byte, err error) {
	var all []byte // The files end to end. The first content keeps its whole capacity, for the next call.
	if len(earlier) > 0 {
		all = earlier[0][:0]
	}
	contents = earlier[:0]
	for _, name := range names {
		file, start := l.root.Join(name), len(all)
		if all, err = file.Tree.Append(ctx, all, file.Name); err != nil {
			return contents, problem.InFile(file.Path(), err)
		}
		contents = append(contents, all[start:])
	}
	for i := range contents { // Growing may have moved the earlier ones.
		contents[i], all = all[:len(contents[i])], all[len(contents[i]):]
	}
	return contents, nil
}
