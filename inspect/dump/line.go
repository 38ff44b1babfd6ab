package dump

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	protobuf "google.golang.org/protobuf/proto"

	"github.com/tfshard/tfshard/internal/text/jsonvalue"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
)

// explain rewords a JSON decoding error for the user.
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
	return problem.Errorf("this is not the form that {dump.Options.Full} gives: %w", err)
}

// line is a record in the full form.
type line struct {
	File, Split  string
	Record       json.RawMessage
	Manifest     stamp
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
