package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/text/jsonvalue"
	"github.com/tfshard/tfshard/sample"
)

// member is a name and a value of a JSON object.
type member struct {
	name  string
	value any
}

// listedBatch is a line of --list: a JSON object that keeps the order of its members.
type listedBatch []member

// listedFirst is the order of the members that come before all others.
var listedFirst = []string{"epoch", "keys", "shape", "classes", "texts", "seq_lens", "sparse", "dense", "depths"}

// listBatch shows each of a batch's arrays with a value for each sample. Of pixels it gives only the images' shape.
func listBatch(batch *decode.Batch, padded bool) listedBatch {
	line, features, featureOf := listedBatch{{"epoch", batch.Epoch}}, map[string]any{}, map[string]string{}
	for _, column := range batch.Columns {
		featureOf[column.ArrayName()] = column.Name
	}
	for i := range batch.Arrays {
		a := &batch.Arrays[i]
		switch feature, isFeature := featureOf[a.Name]; {
		case isFeature:
			features[feature] = bySample(a)
		case a.Name == "keys":
			line = append(line, member{"keys", present(batch.Keys)})
		case a.Name == "images":
			line = append(line, member{"shape", a.Shape})
		case a.Name == "targets":
			line = append(line, member{"dense", bySample(a)})
		case a.Name == "indices":
			line = append(line, member{"sparse", listedBatch{
				{"indices", bySample(a)}, {"values", elements(batch.Array("values"))}, {"shape", elements(batch.Array("dense_shape"))},
			}})
		case a.Name == "seq_lens" && !padded && batch.Array("texts") == nil: // The shape says as much.
		case a.Name == "values" || a.Name == "dense_shape" || a.Name == "target_lengths" || isOffsets(batch.Arrays, i):
		case len(a.Shape) > 2 && a.Name != "keypoints": // Pixels.
		default:
			line = append(line, member{a.Name, bySample(a)})
		}
	}
	rank := func(m member) uint { return uint(slices.Index(listedFirst, m.name)) } // As a uint, -1 sorts last.
	slices.SortStableFunc(line, func(a, b member) int { return cmp.Compare(rank(a), rank(b)) })
	if len(features) > 0 {
		line = append(line, member{"features", features})
	}
	return line
}

// isOffsets reports whether an array only says where each sample's rows start in the one before it.
func isOffsets(arrays []sample.Array, i int) bool {
	return i > 0 && len(arrays[i-1].Starts) > 0 && strings.HasSuffix(arrays[i].Name, "offsets")
}

// bySample nests an array's elements by its shape, and by sample where samples differ in their number of rows.
func bySample(a *sample.Array) []any {
	rows := elements(a)
	for axis := len(a.Shape) - 1; axis > 0; axis-- {
		flat, count := rows, 1
		for _, length := range a.Shape[:axis] {
			count *= length
		}
		rows = make([]any, count)
		for i := range rows {
			rows[i] = flat[i*a.Shape[axis]:][:a.Shape[axis]]
		}
	}
	if len(a.Starts) == 0 {
		return rows
	}
	samples := make([]any, len(a.Starts)-1)
	for i := range samples {
		samples[i] = rows[a.Starts[i]:a.Starts[i+1]]
	}
	return samples
}

func elements(a *sample.Array) []any {
	switch a.Type {
	case "bytes":
		return converted(a.Strings, func(b []byte) any { return jsonvalue.Bytes(b) })
	case "float32":
		return converted(sample.Elements[float32](a), func(x float32) any { return jsonvalue.Float(x) })
	case "bool":
		return plainElements[bool](a)
	case "uint8":
		return plainElements[uint8](a)
	case "uint16":
		return plainElements[uint16](a)
	case "int32":
		return plainElements[int32](a)
	}
	return plainElements[int64](a)
}

func plainElements[T sample.Number](a *sample.Array) []any {
	return converted(sample.Elements[T](a), func(value T) any { return value })
}

func converted[T any](values []T, convert func(T) any) []any {
	shown := make([]any, len(values))
	for i, value := range values {
		shown[i] = convert(value)
	}
	return shown
}

// MarshalJSON implements json.Marshaler.
func (line listedBatch) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	encoder, separator := json.NewEncoder(&text), "{"
	encoder.SetEscapeHTML(false)
	for _, m := range line {
		text.WriteString(separator)
		err := encoder.Encode(m.name)
		text.WriteString(":")
		if err := cmp.Or(err, encoder.Encode(m.value)); err != nil {
			return nil, err
		}
		separator = ","
	}
	return append(text.Bytes(), '}'), nil
}
