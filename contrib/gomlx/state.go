package gomlx

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/train"

	"github.com/tfshard/tfshard/decode"
)

// StateParam names the parameter of a model's context that holds the loader's
// State, as JSON. Exclude it from a checkpoint to start its model on new data.
const StateParam = "tfshard_state"

// SavedState returns the State that came with a model's checkpoint, for
// decode.Options.Resume. It is nil for a new model.
func SavedState(model *mlcontext.Context) (*decode.State, error) {
	value, found := model.GetParam(StateParam)
	if !found {
		return nil, nil
	}
	state := new(decode.State)
	if err := json.Unmarshal(fmt.Append(nil, value), state); err != nil {
		return nil, fmt.Errorf("the model's parameter %s is not a saved state: %w", StateParam, err)
	}
	return state, nil
}

// place tracks how far training has come, which is behind Yield where GoMLX reads ahead.
type place struct {
	followsLoop bool

	mutex  sync.Mutex
	state  decode.State
	unused []decode.State // After each batch that is yielded and not yet trained on, oldest first.
}

func newPlace(start decode.State, loop *train.Loop) *place {
	p := &place{state: start, followsLoop: loop != nil}
	if loop != nil {
		const beforeAnyCheckpoint = math.MinInt
		loop.OnStep("tfshard", beforeAnyCheckpoint, p.stepped)
	}
	return p
}

func (p *place) current() decode.State {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.state
}

func (p *place) yielded(state decode.State) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.followsLoop {
		p.unused = append(p.unused, state)
	} else {
		p.state = state
	}
}

func (p *place) dropUnused() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.unused = nil
}

func (p *place) stepped(loop *train.Loop, _ []*tensors.Tensor) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.unused) == 0 {
		return errors.New("the loop took a step on other data, which the saved state cannot describe: give each dataset its own loop")
	}
	p.state, p.unused = p.unused[0], p.unused[1:]
	text, err := json.Marshal(p.state)
	if err != nil {
		return err
	}
	loop.Trainer.Context().InAbsPath(mlcontext.RootScope).SetParam(StateParam, string(text))
	return nil
}
