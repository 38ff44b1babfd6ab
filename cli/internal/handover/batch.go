package handover

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/cli/internal/npz"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/sample"
)

// lentBatch tells Python where the arrays of a batch lie.
type lentBatch struct {
	// text is a JSON object. Each of its arrays is a name, a type, NumPy's code for that, a shape, and the number, segment
	// and offset of a block, which are -1 for an empty array. It is written by hand, since small batches come by the ten thousand a second.
	text  json.RawMessage
	bytes int // Of the arrays.
}

// lend releases a batch, and keeps the memory of the given arrays of it for Python.
func (s *server) lend(batch *decode.Batch, arrays []sample.Array) (lent lentBatch, err error) {
	defer batch.Release()
	state := batch.State()
	text := fmt.Appendf(make([]byte, 0, 512), `{"records":%d,"position":%d,"bucketed":%d,`, batch.Len(), state.Position, state.Bucketed)
	if len(batch.Skipped) > 0 {
		skipped, err := json.Marshal(s.wording(batch.Skipped))
		if err != nil {
			return lent, err
		}
		text = fmt.Appendf(text, `"skipped":%s,`, skipped)
	}
	text = append(text, `"arrays":[`...)
	for member := range npz.Members(arrays) {
		b := &noBlock
		if len(member.Data) > 0 {
			if b, err = s.arena.lend(member.Data); err != nil {
				return lent, err
			}
		}
		text = append(text, '[')
		for _, word := range []string{member.Name, member.Type, member.Code} {
			text = append(appendString(text, word), ',')
		}
		text = append(closeList(appendNumbers(append(text, '['), member.Shape...)), ',')
		text = append(closeList(appendNumbers(text, b.number, b.segment, b.offset)), ',')
		lent.bytes += len(member.Data)
	}
	lent.text = append(closeList(text), '}')
	return lent, nil
}

var noBlock = block{number: -1, segment: -1, offset: -1}

func appendString(text []byte, word string) []byte {
	if !strings.ContainsFunc(word, func(char rune) bool { return char < ' ' || char > '~' || char == '"' || char == '\\' }) {
		return append(append(append(text, '"'), word...), '"')
	}
	quoted, _ := json.Marshal(word)
	return append(text, quoted...)
}

// appendNumbers follows each number with a comma.
func appendNumbers(text []byte, numbers ...int) []byte {
	for _, n := range numbers {
		text = append(strconv.AppendInt(text, int64(n), 10), ',')
	}
	return text
}

// closeList ends a list whose items are each followed by a comma.
func closeList(text []byte) []byte { return append(bytes.TrimSuffix(text, []byte{','}), ']') }

// unbatched turns the arrays of a batch of one into those of its sample, without the ones that say where samples start.
func unbatched(arrays []sample.Array) (own []sample.Array) {
	for _, a := range arrays {
		if slices.Contains([]string{"indices", "dense_shape", "box_offsets"}, a.Name) || strings.HasSuffix(a.Name, ";offsets") {
			continue
		} else if len(a.Starts) == 0 && a.Shape[0] == 1 {
			a.Shape = a.Shape[1:]
		}
		own = append(own, a)
	}
	return own
}
