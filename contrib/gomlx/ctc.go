package gomlx

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/ml/train"

	"github.com/tfshard/tfshard/label"
)

// CTC returns a trainer's loss for the text labels of a Dataset. The model returns
// logits and steps, as [CTCLosses] takes them. Each row's loss is divided by its
// label's length before the mean is taken, which is PyTorch's default.
func CTC(encoder label.Encoder) train.LossFn {
	return func(labels, predictions []*graph.Node) *graph.Node {
		// While it builds a graph, GoMLX expects a panic, and returns it as an error.
		if len(labels) != 2 || len(predictions) < 2 {
			panic(fmt.Errorf("CTC needs targets and lengths as labels, and logits and steps from the model, "+
				"but got %d labels and %d predictions", len(labels), len(predictions)))
		}
		logits, steps, targets, lengths := predictions[0], predictions[1], labels[0], labels[1]
		if classes := logits.Shape().Dim(-1); classes != encoder.Classes() {
			panic(fmt.Errorf("the model gives %d classes, and the labels have %d with the blank", classes, encoder.Classes()))
		}
		losses := CTCLosses(logits, steps, targets, lengths, encoder.Blank())
		return graph.ReduceAllMean(graph.Div(losses, graph.ConvertDType(graph.MaxScalar(lengths, 1), losses.DType())))
	}
}

// CTCLosses returns the negative log-likelihood of each row's label, under
// connectionist temporal classification.
//
//	logits   rows × time × classes, before any softmax
//	steps    how many of each row's time steps count
//	targets  rows × length, with any padding
//	lengths  how many of each row's targets count
//
// A label that does not fit its steps has an infinite loss, and no gradient. A
// row with a count or an id out of range, or the blank in its label, gives NaN.
func CTCLosses(logits, steps, targets, lengths *graph.Node, blank int32) *graph.Node {
	logits.AssertRank(3)
	rows, classes := logits.Shape().Dim(0), logits.Shape().Dim(2)
	steps.AssertDims(rows)
	targets.AssertDims(rows, -1)
	lengths.AssertDims(rows)
	if blank < 0 || int(blank) >= classes {
		panic(fmt.Errorf("the blank is %d, and the logits have %d classes", blank, classes))
	}
	paths := newLattice(logits.Shape().Dim(1), asInt32(steps), asInt32(targets), asInt32(lengths), blank)
	scores := paths.scores(graph.LogSoftmax(logits))
	likelihood, shares := paths.weigh(graph.StopGradient(scores))

	// The likelihood's gradient in the scores is the shares. Adding a zero that has
	// this gradient is far cheaper than differentiating through the sweeps.
	weighted := graph.ReduceSum(graph.Mul(shares, whereElse(graph.IsPositive(shares), scores, 0)), 1, 2)
	losses := graph.Sub(graph.Sub(graph.StopGradient(weighted), weighted), likelihood)
	return whereElse(paths.valid(classes), losses, math.NaN())
}

// lattice is the paths that spell each row's label. At every time step a path is
// in one state, and the states of the label "ab" are: blank a blank b blank.
type lattice struct {
	states    *graph.Node // rows × states: the class that each emits.
	last      *graph.Node // rows × 1: the state of the closing blank.
	steps     *graph.Node // rows
	positions *graph.Node // rows × states: 0, 1, 2…
	time      int
	blank     *graph.Node
}

func newLattice(time int, steps, targets, lengths *graph.Node, blank int32) *lattice {
	g, rows, length := targets.Graph(), targets.Shape().Dim(0), targets.Shape().Dim(1)
	l := &lattice{
		last:      graph.InsertAxes(graph.Add(lengths, lengths), -1),
		steps:     steps,
		positions: graph.Iota(g, shapes.Make(dtypes.Int32, rows, 2*length+1), 1),
		time:      time,
		blank:     graph.Const(g, blank),
	}
	spaced := graph.BroadcastToDims(l.blank, rows, 1)
	if length > 0 {
		spaced = graph.Pad(targets, l.blank, graph.PadAxis{}, graph.PadAxis{Start: 1, Interior: 1, End: 1})
	}
	l.states = graph.Where(graph.LessThan(l.positions, l.last), spaced, l.blank)
	return l
}

// scores picks each state's log-probability at each time: rows × time × states.
func (l *lattice) scores(logProbabilities *graph.Node) *graph.Node {
	row := graph.Iota(l.states.Graph(), l.states.Shape(), 0)
	byState := graph.Gather(graph.Transpose(logProbabilities, 1, 2), graph.Stack([]*graph.Node{row, l.states}, 2))
	return graph.Transpose(byState, 1, 2)
}

// weigh returns the log of each row's probability over all its paths, and the
// share of that probability which is in each state at each time.
func (l *lattice) weigh(scores *graph.Node) (likelihood, shares *graph.Node) {
	g, never := scores.Graph(), math.Inf(-1)
	certain := graph.ScalarZero(g, scores.DType())
	times := graph.Iota(g, shapes.Make(dtypes.Int32, l.steps.Shape().Dim(0), l.time), 1)
	counts := graph.LessThan(times, graph.InsertAxes(l.steps, -1))

	before, end := sweep(whereElse(graph.IsZero(l.positions), certain, never), l.states, scores, counts)
	// The ways on from a state are the ways to it, with time and the label reversed.
	closing := whereElse(graph.Equal(l.positions, l.last), certain, never)
	after, _ := sweep(graph.Reverse(closing, 1), graph.Reverse(l.states, 1), graph.Reverse(scores, 1, 2), graph.Reverse(counts, 1))

	// A path ends on the closing blank, or on the character before it.
	likelihood = graph.ReduceMax(graph.Add(logSum(end, shift(end, 1, never)), closing), 1)
	through := graph.Add(graph.Add(before, scores), graph.Reverse(after, 1, 2))
	shares = graph.Exp(graph.Sub(through, graph.InsertAxes(likelihood, -1, -1)))
	shares = whereElse(graph.IsFinite(likelihood), whereElse(counts, shares, 0), 0)
	return graph.StopGradient(likelihood), graph.StopGradient(shares)
}

// sweep carries the log-probabilities of the states through time. It returns
// those that arrive at each time, before its scores, and those at the end.
func sweep(start, states, scores, counts *graph.Node) (arrivals, end *graph.Node) {
	never := math.Inf(-1)
	canSkipBlank := graph.NotEqual(states, shift(states, 2, -1))
	at := func(x *graph.Node, time int) *graph.Node {
		return graph.Squeeze(graph.SliceAxis(x, 1, graph.AxisElem(time)), 1)
	}
	current, arrived := start, make([]*graph.Node, scores.Shape().Dim(1))
	for time := range arrived {
		arrived[time] = logSum(current, shift(current, 1, never), whereElse(canSkipBlank, shift(current, 2, never), never))
		current = graph.Where(at(counts, time), graph.Add(arrived[time], at(scores, time)), current)
	}
	return graph.Stack(arrived, 1), current
}

// valid tells which rows make sense. A graph cannot return an error, and Gather clamps what is out of range.
func (l *lattice) valid(classes int) *graph.Node {
	below := func(x *graph.Node, limit int) *graph.Node {
		return graph.Equal(x, graph.ClipScalar(x, 0, float64(limit-1)))
	}
	isCharacter := graph.LogicalAnd(graph.IsPositive(graph.ModScalar(l.positions, 2)), graph.LessThan(l.positions, l.last))
	ids := graph.LogicalAnd(below(l.states, classes), graph.LogicalXor(isCharacter, graph.Equal(l.states, l.blank)))
	counts := graph.LogicalAnd(below(l.steps, l.time+1), below(graph.Squeeze(l.last, 1), l.states.Shape().Dim(1)))
	return graph.LogicalAnd(counts, graph.LogicalAll(ids, 1))
}

// logSum adds probabilities that are given as logarithms, any of which may be −∞.
func logSum(terms ...*graph.Node) *graph.Node {
	top := terms[0]
	for _, term := range terms[1:] {
		top = graph.Max(top, term)
	}
	top = whereElse(graph.IsFinite(top), top, 0)
	sum := graph.ZerosLike(top)
	for _, term := range terms {
		sum = graph.Add(sum, graph.Exp(graph.Sub(term, top)))
	}
	return graph.Add(top, graph.Log(sum))
}

// shift moves each row to the right.
func shift(x *graph.Node, by int, fill float64) *graph.Node {
	longer := graph.Pad(x, graph.Scalar(x.Graph(), x.DType(), fill), graph.PadAxis{}, graph.PadAxis{Start: by})
	return graph.SliceAxis(longer, 1, graph.AxisRange(0, x.Shape().Dim(1)))
}

func whereElse(condition, x *graph.Node, otherwise float64) *graph.Node {
	return graph.Where(condition, x, graph.Scalar(x.Graph(), x.DType(), otherwise))
}

func asInt32(x *graph.Node) *graph.Node { return graph.ConvertDType(x, dtypes.Int32) }
