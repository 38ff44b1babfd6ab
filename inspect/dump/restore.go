package dump

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
	protobuf "google.golang.org/protobuf/proto"

	"github.com/tfshard/tfshard/internal/jsonvalue"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
	"github.com/tfshard/tfshard/store"
)

// Restore publishes records in the full form as a set in folder, with the same
// features, splits and order. The manifest gets the class names and characters
// that the records have. Messages call the text by name.
func Restore(ctx context.Context, name string, text io.Reader, folder string, options reshard.Options) (*shard.Manifest, error) {
	// Package json would silently replace bytes that are not UTF-8.
	lines := json.NewDecoder(transform.NewReader(text, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)))
	lines.DisallowUnknownFields()
	return reshard.Collect(ctx, folder, options, func(manifest *shard.Manifest, add func(string, []byte) error) error {
		seen := labels{classes: map[int64]string{}, characters: map[rune]bool{}}
		for n := int64(0); ctx.Err() == nil; n++ {
			var next line
			var payload []byte
			err := lines.Decode(&next)
			if errors.Is(err, io.EOF) {
				seen.describe(manifest)
				return nil
			} else if err == nil {
				payload, err = next.encode()
			}
			if limit := cmp.Or(options.From.MaxRecordSize, record.DefaultMaxSize); err == nil && int64(len(payload)) > limit {
				return &problem.Error{File: name, Record: n, Offset: problem.Unknown, Err: record.ErrTooLarge}
			} else if err == nil {
				err = seen.add(payload, next.Class)
			}
			if err != nil {
				return &problem.Error{File: name, Record: n, Offset: problem.Unknown, Err: explain(err)}
			}
			if err := add(next.Split, payload); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// RestoreFile is Restore for a file in options.From.Store.
func RestoreFile(ctx context.Context, path, folder string, options reshard.Options) (*shard.Manifest, error) {
	files, path := store.Conceal(store.OrDefault(options.From.Store), path)
	file, err := files.Open(ctx, path)
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	defer file.Close()
	return Restore(ctx, path, bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 1<<20), folder, options)
}

func explain(err error) error {
	switch wrong, wrongType := errors.AsType[*json.UnmarshalTypeError](err); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the text ends inside this record")
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errors.New("the text is not UTF-8")
	case wrongType && wrong.Field == "":
		err = fmt.Errorf("each record is a JSON object of its own, and this is a JSON %s", wrong.Value)
	case wrongType:
		err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return fmt.Errorf("this is not the form that `tfshard cat --full` prints: %w", err)
}

// line is a record in the full form.
type line struct {
	File, Record json.RawMessage
	Split        string
	Class        *string
	Features     map[string]feature
	FeatureLists map[string][]feature `json:"feature_lists"`
	Payload      *jsonvalue.Bytes
}

type feature struct {
	Bytes []jsonvalue.Bytes
	Float []jsonvalue.Float
	Int64 []jsonvalue.Int
}

func (l *line) encode() (_ []byte, err error) {
	if parsed := l.Features != nil || l.FeatureLists != nil; parsed == (l.Payload != nil) {
		return nil, errors.New(`a record has either "features" or a "payload"`)
	} else if !parsed {
		return *l.Payload, nil
	}
	// With no lists, a SequenceExample has the bytes of an Example.
	message := &proto.SequenceExample{Context: &proto.Features{Feature: map[string]*proto.Feature{}}}
	for name, f := range l.Features {
		if message.Context.Feature[name], err = f.message(name); err != nil {
			return nil, err
		}
	}
	if l.FeatureLists != nil {
		message.FeatureLists = &proto.FeatureLists{FeatureList: map[string]*proto.FeatureList{}}
	}
	for name, steps := range l.FeatureLists {
		list := &proto.FeatureList{Feature: make([]*proto.Feature, len(steps))}
		for i, step := range steps {
			if list.Feature[i], err = step.message(name); err != nil {
				return nil, err
			}
		}
		message.FeatureLists.FeatureList[name] = list
	}
	return protobuf.MarshalOptions{Deterministic: true}.Marshal(message)
}

func (f feature) message(name string) (*proto.Feature, error) {
	message, kinds := new(proto.Feature), 0
	if f.Bytes != nil {
		values := convert(f.Bytes, func(b jsonvalue.Bytes) []byte { return b })
		message.Kind, kinds = &proto.Feature_BytesList{BytesList: &proto.BytesList{Value: values}}, kinds+1
	}
	if f.Float != nil {
		values := convert(f.Float, func(x jsonvalue.Float) float32 { return float32(x) })
		message.Kind, kinds = &proto.Feature_FloatList{FloatList: &proto.FloatList{Value: values}}, kinds+1
	}
	if f.Int64 != nil {
		values := convert(f.Int64, func(n jsonvalue.Int) int64 { return int64(n) })
		message.Kind, kinds = &proto.Feature_Int64List{Int64List: &proto.Int64List{Value: values}}, kinds+1
	}
	if kinds > 1 {
		return nil, fmt.Errorf("feature %q has more than one type", name)
	}
	return message, nil
}

func convert[From, To any](values []From, one func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = one(value)
	}
	return converted
}

// labels gathers what a manifest says of the labels of images.
type labels struct {
	view       proto.View
	classes    map[int64]string
	unnamed    bool // Some class has no name, or an id too large to list.
	characters map[rune]bool
}

func (l *labels) add(payload []byte, className *string) error {
	const maxClasses = 1 << 20
	_ = l.view.Parse(payload) // Another payload leaves the view empty.
	names, err := schema.Detect(&l.view)
	if err != nil {
		return nil
	}
	label := l.view.Get(names.Label)
	text, _ := label.Bytes()
	for _, char := range string(norm.NFC.Bytes(text)) {
		l.characters[char] = true
	}
	class, isClass := label.Int()
	if !isClass || className == nil || class < 0 || class >= maxClasses {
		l.unnamed = l.unnamed || isClass
		return nil
	}
	if known, ok := l.classes[class]; ok && known != *className {
		return fmt.Errorf("it names class %d %q, and an earlier record %q", class, *className, known)
	}
	l.classes[class] = *className
	return nil
}

func (l *labels) describe(manifest *shard.Manifest) {
	for _, char := range slices.Sorted(maps.Keys(l.characters)) {
		manifest.Charset = append(manifest.Charset, string(char))
	}
	if l.unnamed || len(l.classes) == 0 {
		return
	}
	for id := range slices.Max(slices.Collect(maps.Keys(l.classes))) + 1 {
		name, seen := l.classes[id]
		if !seen {
			name = strconv.FormatInt(id, 10)
		}
		manifest.Classes = append(manifest.Classes, name)
	}
}
