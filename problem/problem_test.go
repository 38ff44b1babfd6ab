package problem_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/text/wording"
	"github.com/tfshard/tfshard/problem"
)

func throughGob(t *testing.T, err error) *problem.Error {
	data, err := problem.InFile("", err).GobEncode()
	require.NoError(t, err)
	got := new(problem.Error)
	require.NoError(t, got.GobDecode(data))
	return got
}

func TestKindsSurvivePlacingAndGob(t *testing.T) {
	failedRead := &fs.PathError{Op: "read", Path: "a", Err: errors.New("503")}
	for err, kind := range map[error]problem.Kind{
		failedRead:                           problem.IO,
		fs.ErrNotExist:                       problem.IO,
		problem.IO.Wrap(io.ErrUnexpectedEOF): problem.IO,
		io.ErrUnexpectedEOF:                  problem.Data,
		problem.Data.Wrap(fs.ErrNotExist):    problem.Data,
		problem.Optionf("no: %w", io.EOF):    problem.Usage,
	} {
		placed := problem.InFile("a", fmt.Errorf("wrapped: %w", err))
		for _, form := range []error{err, problem.InFile("a", err), placed, problem.List{placed}, throughGob(t, placed)} {
			assert.Equal(t, kind, problem.KindOf(form), form.Error())
		}
	}
}

func TestOnlyOptionsAreTranslated(t *testing.T) {
	const key = "{Options.Pad} Options.Pad"
	inner := problem.InFilef(key, "%s: %w: set {Options.Pad=%d}", key, io.EOF, 3)
	err := problem.InFile("b", fmt.Errorf("%s: %w", key, problem.Errorf("%w or {Options.Bucket}", inner)))
	for _, form := range []error{err, throughGob(t, err)} {
		prefix := strings.Repeat(key+": ", 3)
		assert.EqualError(t, form, prefix+"EOF: set Options.Pad=3 or Options.Bucket")
		assert.EqualError(t, wording.Translate(form, strings.ToUpper), prefix+"EOF: set OPTIONS.PAD=3 or OPTIONS.BUCKET")
		assert.ErrorIs(t, form, io.EOF)
	}
}

func TestInFileKeepsTextAroundAPlace(t *testing.T) {
	inner := &problem.Error{Record: 2, Offset: problem.Unknown, Err: io.EOF}
	err := problem.InFile("a", fmt.Errorf("reading the index: %w; make it again", inner))
	assert.EqualError(t, err, "a: record 2: reading the index: EOF; make it again")
	assert.EqualError(t, problem.InFile("b", err), err.Error())
}

func TestAnEmptyListHasAMessage(t *testing.T) {
	assert.EqualError(t, problem.List{}, "no problems")
}

func TestOfKeepsTextAroundAList(t *testing.T) {
	faults := problem.Of(fmt.Errorf("merging: %w", problem.List{problem.InFile("a", fs.ErrNotExist), problem.InFile("b", io.EOF)}))
	require.Len(t, faults, 2)
	assert.EqualError(t, faults[1], "b: merging: EOF")
	assert.Equal(t, problem.Data, problem.KindOf(faults[1]))
}
