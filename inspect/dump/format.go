package dump

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/text/jsonvalue"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// longBinary is the size from which bytes that are no text are summarised.
const longBinary = 256

// style is what the lines of one file share.
type style struct {
	*request
	file                     *input.File
	head, split              []byte // The parts of a line that stay the same.
	classes                  []string
	stamp                    stamp
	stamped                  bool // A line has had the whole stamp.
	keyFeature, labelFeature string
}

// settled reports whether the file's first records have decided the style, so that the rest may be formatted in any order.
func (s *style) settled() bool { return s.stamped && s.keyFeature != "" }

// formatter turns one file's records into text.
type formatter struct {
	style
	text []byte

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

func newFormatter(r *request, file *input.File) *formatter {
	f := &formatter{style: style{request: r, file: file, classes: file.Manifest().Classes}}
	f.head = append(jsonvalue.AppendText([]byte(`{"file":`), []byte(file.Path)), `,"record":`...)
	f.split = jsonvalue.AppendText([]byte(`,"split":`), []byte(file.Split))
	if r.Full {
		once, _ := r.stamps.LoadOrStore(file.Manifest(), sync.OnceValue(func() stamp { return stampOf(file.Manifest()) }))
		f.stamp = once.(func() stamp)()
	}
	return f
}

// format appends a record to f.text, if it is wanted.
func (f *formatter) format(r input.Record) (wanted bool, err error) {
	isExample := r.Parse(&f.view)
	if isExample && f.keyFeature == "" {
		f.findFeatures(r.File.Manifest())
	}
	if len(f.Keys) > 0 && !f.hasWantedKey(r, isExample) {
		return false, nil
	} else if f.Raw {
		return true, f.appendRaw(r)
	}
	f.appendMembers(r, isExample)
	f.appendStamp(len(r.Payload))
	f.text = append(f.text, "}\n"...)
	return true, nil
}

func (f *formatter) findFeatures(manifest *shard.Manifest) {
	f.keyFeature = cmp.Or(f.KeyFeature, "key")
	if m, _ := (schema.Options{}).OpenWithAnyLabel(&manifest.Description, &f.view); m != nil { // Any record can be printed.
		f.keyFeature = cmp.Or(f.KeyFeature, m.KeyFeature())
		if at := m.Spec.Index(sample.Label); at >= 0 {
			f.labelFeature = m.Features(at)[0]
		}
		for at := range m.Spec { // The few records that are read may lack a feature that the set has.
			for _, name := range m.Features(at) {
				f.features.meet([]byte(name))
			}
		}
	}
}

// appendStamp appends the manifest. After a file's first line, one that is large and outweighs the record is cut to its digest.
func (f *formatter) appendStamp(recordSize int) {
	const small = 1024
	shown := f.stamp
	if f.stamped && len(shown) > max(small, recordSize) {
		shown = shown.digest()
	}
	f.stamped = true
	if shown != "" {
		f.text = append(append(append(f.text, `,"manifest":"`...), shown...), '"')
	}
}

func (f *formatter) hasWantedKey(r input.Record, isExample bool) bool {
	if isExample {
		if key, _ := f.view.Get(f.keyFeature).Bytes(); len(key) > 0 {
			return f.keys.meet(key)
		} else if number, ok := f.view.Get(f.keyFeature).Int(); ok {
			return f.keys.meet(strconv.AppendInt(nil, number, 10))
		}
	}
	return f.keys.meet([]byte(r.Name()))
}

func (f *formatter) appendRaw(r input.Record) error {
	if len(f.Features) == 0 {
		f.text = append(f.text, r.Payload...)
		return nil
	}
	value := f.view.Get(f.Features[0])
	if value.Kind() != proto.Bytes {
		return r.Problem("", problem.Errorf("{Options.Raw} gives bytes, and the feature %q is %s", f.Features[0], value.Kind()))
	}
	f.features.meet([]byte(f.Features[0]))
	f.strings = value.AppendBytes(f.strings[:0])
	for _, content := range f.strings {
		f.text = append(f.text, content...)
	}
	return nil
}

func (f *formatter) appendMembers(r input.Record, isExample bool) {
	f.text = append(strconv.AppendInt(append(f.text, f.head...), r.Place.Record, 10), f.split...)
	if !isExample {
		f.text = jsonvalue.AppendBytes(append(f.text, `,"payload":`...), r.Payload)
		return
	}
	if class, ok := f.view.Get(f.labelFeature).Int(); ok && class >= 0 && class < int64(len(f.classes)) {
		f.text = jsonvalue.AppendText(append(f.text, `,"class":`...), []byte(f.classes[class]))
	}
	f.values, f.lists = f.values[:0], f.lists[:0]
	for name, value := range f.view.All() {
		f.values = choose(f, f.values, name, value)
	}
	for name, steps := range f.view.Lists() {
		f.lists = choose(f, f.lists, name, steps)
	}
	appendObject(f, `,"features":`, f.values, (*formatter).appendValue)
	if len(f.lists) > 0 {
		appendObject(f, `,"feature_lists":`, f.lists, (*formatter).appendSteps)
	}
}

// choose adds a feature to a list, if it is wanted.
func choose[T any](f *formatter, chosen []named[T], name []byte, content T) []named[T] {
	if len(f.Features) == 0 || f.features.meet(name) {
		return append(chosen, named[T]{name, content})
	}
	return chosen
}

// appendObject sorts the members by name, since writers store them in any order.
func appendObject[T any](f *formatter, head string, members []named[T], appendContent func(*formatter, T)) {
	slices.SortFunc(members, func(a, b named[T]) int { return bytes.Compare(a.name, b.name) })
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
	isText := utf8.Valid(value) && bytes.IndexByte(value, 0) < 0
	if !isText && codec.Sniff(value) != codec.Unknown {
		header, _ = codec.ReadHeader(value)
	}
	if isText || header.Width == 0 && len(value) < longBinary {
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
