package transform

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// tallies count each outcome, in torchvision's draws and in as many of ours.
type tallies map[string][2]float64

func (all tallies) add(side int, outcome any) {
	counts := all[fmt.Sprint(outcome)]
	counts[side]++
	all[fmt.Sprint(outcome)] = counts
}

// assertAlike is the chi-squared test at four deviations. It also refuses a common outcome that only one side has.
func (all tallies) assertAlike(t *testing.T, what string) {
	var total float64
	for outcome, n := range all {
		total += (n[0] - n[1]) * (n[0] - n[1]) / (n[0] + n[1])
		assert.False(t, min(n[0], n[1]) == 0 && n[0]+n[1] > 15, "%s: %s was drawn %v times", what, outcome, n)
	}
	assert.Less(t, total, float64(len(all))+4*math.Sqrt(2*float64(len(all))), what)
}

func TestDrawsMatchTorchvision(t *testing.T) {
	const count = 20000
	type change struct {
		Name   string
		Amount float64
	}
	var want struct {
		Policies map[string][][]change
		Erased   [][4]int
	}
	require.NoError(t, json.Unmarshal(testenv.Python(t, "torch", "testdata/policies.py", fmt.Sprint(count)), &want))
	random, size := rand.New(rand.NewPCG(1, 1)), image.Pt(200, 100)
	for name, p := range map[string]policy{"trivial": trivialPolicy, "rand": randPolicy(2, 9), "auto": autoPolicy} {
		all := tallies{}
		for _, theirs := range want.Policies[name] {
			var ours []change
			for _, d := range p.draw(random, nil) {
				ours = append(ours, change{d.name, p.amount(d.operation, d.level, size)})
			}
			for side, changes := range [][]change{theirs, ours} {
				for i := range changes {
					changes[i].Amount = math.Round(changes[i].Amount*1000) + 0
				}
				all.add(side, changes)
			}
		}
		all.assertAlike(t, name)
	}

	all, erase := tallies{}, EraseOptions{Scale: usualErasedScale, Ratio: usualErasedRatio}
	for _, p := range want.Erased {
		for side, r := range []image.Rectangle{rectAt(p[0], p[1], image.Pt(p[2], p[3])), erase.part(size, random)} {
			all.add(side, [2]image.Point{r.Min.Div(25), r.Size().Div(20)})
		}
	}
	all.assertAlike(t, "erase")
}

func TestTimmAmounts(t *testing.T) {
	var got []float64
	for _, o := range []*operation{posterize, solarize, solarizeAdd, rotate, shearX, translateX, translateY, brightness} {
		got = append(got, timmAmount(o, -0.9, image.Pt(200, 100)))
	}
	assert.InDeltaSlice(t, []float64{1, 26, 99, -27, -0.27, -81, -40.5, 0.19}, got, 1e-9)
	assert.False(t, slices.Contains(timmOperations, identity))
}
