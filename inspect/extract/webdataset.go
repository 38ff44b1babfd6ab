package extract

import (
	"archive/tar"
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/sample"
)

// tarWriter writes a WebDataset. Members are numbered, since a key may hold dots, and the key is in the .json member.
type tarWriter struct {
	*portable.Description
	buffer *bufio.Writer
	tar    *tar.Writer
	err    error
}

func newTarWriter(to io.Writer, d *portable.Description) containerWriter {
	buffer := bufio.NewWriterSize(to, 1<<20)
	return &tarWriter{Description: d, buffer: buffer, tar: tar.NewWriter(buffer)}
}

func (w *tarWriter) add(e *entry, ending string, content []byte) {
	if w.err == nil {
		w.err = w.tar.WriteHeader(&tar.Header{Name: fmt.Sprintf("%09d%s", e.number, ending), Size: int64(len(content)), Mode: 0o644})
	}
	if w.err == nil {
		_, w.err = w.tar.Write(content)
	}
}

func (w *tarWriter) write(e *entry) error {
	w.add(e, codec.Sniff(e.pictures[0]).Extension(), e.pictures[0])
	for n, field := range w.Pictures()[1:] {
		w.add(e, "."+portable.MemberName(field)+codec.Sniff(e.pictures[1+n]).Extension(), e.pictures[1+n])
	}
	columns := map[string]any{portable.KeyColumn: e.key}
	for _, feature := range w.Features {
		list := e.list(feature.Name)
		if values := jsonValues(list); !feature.Single {
			columns[feature.Name] = values
		} else if len(values) > 0 {
			columns[feature.Name] = values[0]
		}
		if feature.Name == sample.Label && feature.Single && list.Len() > 0 {
			ending := ".txt"
			if len(list.Ints) > 0 {
				ending = ".cls"
			}
			w.add(e, ending, []byte(strings.Join(spell(list, nil), "")))
		}
	}
	text, err := json.Marshal(columns)
	w.add(e, ".json", text)
	return cmp.Or(err, w.err)
}

// jsonValues gives as text the floats that JSON has no number for.
func jsonValues(list sample.List) []any {
	values := make([]any, list.Len())
	for i, text := range spell(list, nil) {
		if values[i] = text; len(list.Ints) > 0 || len(list.Floats) > 0 && math.Abs(float64(list.Floats[i])) <= math.MaxFloat32 {
			values[i] = json.Number(text)
		}
	}
	return values
}

func (w *tarWriter) Close() error { return cmp.Or(w.tar.Close(), w.buffer.Flush()) }
