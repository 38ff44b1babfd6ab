package extract

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// rowGroupSize is about how many bytes of pictures a row group holds. It bounds the memory of the writer, and of readers.
const rowGroupSize = 16 << 20

// parquetWriter writes a table as Hugging Face's datasets library does: a picture is a struct of bytes and path.
type parquetWriter struct {
	*parquet.Writer
	features []portable.Feature
	pictures []string
	held     int // Bytes since the last row group.
}

// parquetType gives the type for a kind of feature, and Hugging Face's name for it.
func parquetType(kind proto.Kind) (parquet.Node, string) {
	switch kind {
	case proto.Int64:
		return parquet.Int(64), "int64"
	case proto.Float:
		return parquet.Leaf(parquet.FloatType), "float32"
	default:
		return parquet.String(), "string"
	}
}

func newParquetWriter(to io.Writer, d *portable.Description) containerWriter {
	type object = map[string]any
	w := &parquetWriter{features: d.Features, pictures: d.Pictures()}
	columns, features := parquet.Group{portable.KeyColumn: parquet.String()}, object{portable.KeyColumn: object{"_type": "Value", "dtype": "string"}}
	for _, name := range w.pictures {
		bytes := parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain)
		columns[name], features[name] = parquet.Group{"bytes": bytes, "path": parquet.Optional(parquet.String())}, object{"_type": "Image"}
	}
	for _, f := range d.Features {
		node, dtype := parquetType(f.Kind)
		feature := object{"_type": "Value", "dtype": dtype}
		if names := d.Classes[f.Name]; names != nil && f.Kind == proto.Int64 {
			feature = object{"_type": "ClassLabel", "names": names}
		}
		if columns[f.Name], features[f.Name] = parquet.Optional(node), feature; !f.Single {
			columns[f.Name], features[f.Name] = parquet.List(node), object{"_type": "Sequence", "feature": feature}
		}
	}
	hub, _ := json.Marshal(object{"info": object{"features": features}}) // Strings and numbers cannot fail.
	own, _ := json.Marshal(d)
	options := []parquet.WriterOption{
		parquet.NewSchema("schema", columns), parquet.KeyValueMetadata("huggingface", string(hub)), parquet.KeyValueMetadata(portable.MetadataKey, string(own)),
	}
	for _, name := range w.pictures { // Bounds would copy whole pictures into the footer.
		options = append(options, parquet.SkipPageBounds(name, "bytes"), parquet.SkipPageStatistics(name, "bytes"))
	}
	w.Writer = parquet.NewWriter(to, options...)
	return w
}

func (w *parquetWriter) write(e *entry) error {
	cells := make([]parquet.Row, len(w.Schema().Columns()))
	// set fills a column. Its values are defined at the level 1 if it may have none, and its second value starts a repeat.
	set := func(values []parquet.Value, path ...string) {
		leaf, _ := w.Schema().Lookup(path...)
		for i, value := range values {
			values[i] = value.Level(min(i, 1), leaf.MaxDefinitionLevel, leaf.ColumnIndex)
		}
		if cells[leaf.ColumnIndex] = values; len(values) == 0 {
			cells[leaf.ColumnIndex] = parquet.Row{parquet.NullValue().Level(0, 0, leaf.ColumnIndex)}
		}
	}
	set([]parquet.Value{parquet.ValueOf(e.key)}, portable.KeyColumn)
	for n, name := range w.pictures {
		set([]parquet.Value{parquet.ByteArrayValue(e.pictures[n])}, name, "bytes")
		set(nil, name, "path")
		w.held += len(e.pictures[n])
	}
	for _, f := range w.features {
		if values := parquetValues(e.list(f.Name)); f.Single {
			set(values, f.Name)
		} else {
			set(values, f.Name, "list", "element")
		}
	}
	if _, err := w.WriteRows([]parquet.Row{slices.Concat(cells...)}); err != nil || w.held < rowGroupSize {
		return err
	}
	w.held = 0
	return w.Flush()
}

func parquetValues(list sample.List) (values []parquet.Value) {
	for _, text := range list.Bytes {
		values = append(values, parquet.ByteArrayValue(text))
	}
	for _, x := range list.Floats {
		values = append(values, parquet.FloatValue(x))
	}
	for _, n := range list.Ints {
		values = append(values, parquet.Int64Value(n))
	}
	return values
}
