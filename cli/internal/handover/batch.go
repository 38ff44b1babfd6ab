package handover

import (
	"slices"
	"strings"

	"github.com/tfshard/tfshard/cli/internal/npz"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// lentBatch tells Python where the arrays of a batch lie.
type lentBatch struct {
	// Each array is its name, its type, NumPy's code for that, its shape, and its block's number, segment and offset. An empty one has no block.
	Arrays   [][7]any     `json:"arrays"`
	Records  int          `json:"records"`
	Position int64        `json:"position"`
	Bucketed int          `json:"bucketed"`
	Skipped  problem.List `json:"skipped,omitempty"`

	bytes int
}

// lend releases a batch, and keeps the memory of the given arrays of it for Python.
func (s *server) lend(batch *decode.Batch, arrays []sample.Array) (*lentBatch, error) {
	defer batch.Release()
	state := batch.State()
	lent := &lentBatch{Records: batch.Len(), Position: state.Position, Bucketed: state.Bucketed, Skipped: s.wording(batch.Skipped)}
	for member := range npz.Members(arrays) {
		entry := [7]any{member.Name, member.Type, member.Code, append([]int{}, member.Shape...)}
		if len(member.Data) > 0 {
			b, err := s.arena.lend(member.Data)
			if err != nil {
				return nil, err
			}
			entry[4], entry[5], entry[6] = b.number, b.segment, b.offset
		}
		lent.Arrays, lent.bytes = append(lent.Arrays, entry), lent.bytes+len(member.Data)
	}
	return lent, nil
}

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
