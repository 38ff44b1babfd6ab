package dump

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jsonvalue"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// longBinary is the size from which bytes that are no text are summarised.
const longBinary = 256

// formatter turns one file's records into text.
type formatter struct {
	*Options
	text          []byte
	written, left int64 // With no limit, left is negative.

	head, split []byte // The parts of a line that stay the same.
	classes     []string
	names       *schema.Schema
	keys        map[string]bool // Those that are wanted, and whether each was met.
	features    map[string]bool // The same for features.

	view    proto.View
	values  []named[proto.Value]
	lists   []named[[]proto.Value]
	strings [][]byte
	ints    []int64
	floats  []float32
}

type named[T any] struct {
	name    []byte
	content T
}

func (f *formatter) start(options *Options, file *inspect.File) {
	f.Options, f.text, f.written, f.left, f.classes, f.names = options, f.text[:0], 0, -1, file.Manifest().Classes, nil
	f.head = append(jsonvalue.AppendText([]byte(`{"file":`), []byte(file.Path)), `,"record":`...)
	f.split = jsonvalue.AppendText([]byte(`,"split":`), []byte(file.Split))
	if f.keys == nil {
		f.keys, f.features = wanted(options.Keys), wanted(options.Features)
	}
}

func wanted(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = false
	}
	return set
}

// meet reports whether a name is wanted, and notes that it came.
func meet(set map[string]bool, name []byte) bool {
	met, isWanted := set[string(name)]
	if isWanted && !met {
		set[string(name)] = true
	}
	return isWanted
}

func (f *formatter) flush(w io.Writer) (err error) {
	if len(f.text) > 0 {
		_, err = w.Write(f.text)
		f.text = f.text[:0]
	}
	return err
}

func (f *formatter) add(r inspect.Record) error {
	isExample := r.Parse(&f.view)
	if isExample && f.names == nil {
		names, err := schema.Detect(&f.view)
		if err != nil {
			names = schema.Default()
		}
		names.Key = cmp.Or(f.KeyFeature, names.Key)
		f.names = &names
	}
	if len(f.Keys) > 0 && !f.hasWantedKey(r, isExample) {
		return nil
	}
	if !f.Raw {
		f.appendLine(r, isExample)
	} else if err := f.appendRaw(r); err != nil {
		return r.Problem("", err)
	}
	f.written++
	f.left--
	return nil
}

func (f *formatter) hasWantedKey(r inspect.Record, isExample bool) bool {
	if isExample {
		if key, _ := f.view.Get(f.names.Key).Bytes(); len(key) > 0 {
			return meet(f.keys, key)
		} else if number, ok := f.view.Get(f.names.Key).Int(); ok {
			return meet(f.keys, strconv.AppendInt(nil, number, 10))
		}
	}
	return meet(f.keys, []byte(r.Name()))
}

func (f *formatter) appendRaw(r inspect.Record) error {
	if len(f.Features) == 0 {
		f.text = append(f.text, r.Payload...)
		return nil
	}
	value := f.view.Get(f.Features[0])
	if value.Kind() != proto.Bytes {
		return fmt.Errorf("--raw gives bytes, and the feature %q is %s", f.Features[0], value.Kind())
	}
	f.features[f.Features[0]], f.strings = true, value.AppendBytes(f.strings[:0])
	for _, content := range f.strings {
		f.text = append(f.text, content...)
	}
	return nil
}

func (f *formatter) appendLine(r inspect.Record, isExample bool) {
	f.text = append(strconv.AppendInt(append(f.text, f.head...), r.Place.Record, 10), f.split...)
	if !isExample {
		f.text = append(jsonvalue.AppendBytes(append(f.text, `,"payload":`...), r.Payload), "}\n"...)
		return
	}
	if class, ok := f.view.Get(f.names.Label).Int(); ok && class >= 0 && class < int64(len(f.classes)) {
		f.text = jsonvalue.AppendText(append(f.text, `,"class":`...), []byte(f.classes[class]))
	}
	f.values, f.lists = choose(f, f.values, f.view.All()), choose(f, f.lists, f.view.Lists())
	appendObject(f, `,"features":`, f.values, (*formatter).appendValue)
	if len(f.lists) > 0 {
		appendObject(f, `,"feature_lists":`, f.lists, (*formatter).appendSteps)
	}
	f.text = append(f.text, "}\n"...)
}

// choose lists the wanted features by name, since writers store them in any order.
func choose[T any](f *formatter, chosen []named[T], all iter.Seq2[[]byte, T]) []named[T] {
	chosen = chosen[:0]
	for name, content := range all {
		if len(f.Features) == 0 || meet(f.features, name) {
			chosen = append(chosen, named[T]{name, content})
		}
	}
	slices.SortFunc(chosen, func(a, b named[T]) int { return bytes.Compare(a.name, b.name) })
	return chosen
}

func appendObject[T any](f *formatter, head string, members []named[T], appendContent func(*formatter, T)) {
	f.text = append(append(f.text, head...), '{')
	for i, member := range members {
		f.text = append(jsonvalue.AppendText(comma(f.text, i), member.name), ':')
		appendContent(f, member.content)
	}
	f.text = append(f.text, '}')
}

func comma(text []byte, i int) []byte {
	if i == 0 {
		return text
	}
	return append(text, ',')
}

func (f *formatter) appendSteps(steps []proto.Value) {
	f.text = append(f.text, '[')
	for i, step := range steps {
		f.text = comma(f.text, i)
		f.appendValue(step)
	}
	f.text = append(f.text, ']')
}

func (f *formatter) appendValue(value proto.Value) {
	if value.Kind() == proto.Missing {
		f.text = append(f.text, "null"...)
		return
	}
	if f.Full {
		f.text = append(append(append(f.text, `{"`...), value.Kind().String()...), `":`...)
	}
	switch value.Kind() {
	case proto.Float:
		f.floats = value.AppendFloats(f.floats[:0])
		f.text = appendList(f.text, f.floats, jsonvalue.AppendFloat)
	case proto.Int64:
		f.ints = value.AppendInts(f.ints[:0])
		f.text = appendList(f.text, f.ints, jsonvalue.AppendInt)
	default:
		appendString := appendSummary
		if f.Full {
			appendString = jsonvalue.AppendBytes
		}
		f.strings = value.AppendBytes(f.strings[:0])
		f.text = appendList(f.text, f.strings, appendString)
	}
	if f.Full {
		f.text = append(f.text, '}')
	}
}

func appendList[T any](text []byte, values []T, appendOne func([]byte, T) []byte) []byte {
	text = append(text, '[')
	for i, value := range values {
		text = appendOne(comma(text, i), value)
	}
	return append(text, ']')
}

// appendSummary gives an image its format and size, other long binary data its length, and all else as it is.
func appendSummary(text, value []byte) []byte {
	var header codec.Header
	if codec.Sniff(value) != codec.Unknown {
		header, _ = codec.ReadHeader(value)
	}
	if header.Width == 0 && (len(value) < longBinary || utf8.Valid(value) && bytes.IndexByte(value, 0) < 0) {
		return jsonvalue.AppendBytes(text, value)
	}
	text = strconv.AppendInt(append(text, `{"bytes":`...), int64(len(value)), 10)
	if header.Width > 0 {
		text = append(append(append(text, `,"format":"`...), header.Format.String()...), `","width":`...)
		text = append(strconv.AppendInt(text, int64(header.Width), 10), `,"height":`...)
		text = strconv.AppendInt(text, int64(header.Height), 10)
	}
	return append(text, '}')
}
