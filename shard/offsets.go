package shard

import (
	"encoding/binary"
	"math/bits"
)

// offsets is a compressed list of rising numbers. An entry takes about 2 bytes for small records and 3 for
// photos. That matters under a global shuffle, where each rank holds an entry for every record of the set.
type offsets struct {
	runs   []offsetRun
	excess []byte
	tail   []int64 // The last entries, until there are enough for a run.
}

const runLength = 64

// offsetRun gives its entry i as first + i×step + an excess of width bytes.
type offsetRun struct {
	first, step int64
	start       int64 // The run's place in offsets.excess times 16, plus the width.
}

// newOffsets returns a list that holds the first record's offset.
func newOffsets() offsets { return offsets{tail: []int64{0}} }

func (o *offsets) len() int64 { return int64(len(o.runs)*runLength + len(o.tail)) }

func (o *offsets) at(n int64) int64 {
	if packed := int64(len(o.runs)) * runLength; n >= packed {
		return o.tail[n-packed]
	}
	run, i := &o.runs[n/runLength], n%runLength
	width := run.start % 16
	var excess [8]byte
	copy(excess[:width], o.excess[run.start/16+i*width:])
	return run.first + i*run.step + int64(binary.LittleEndian.Uint64(excess[:]))
}

func (o *offsets) last() int64 { return o.at(o.len() - 1) }

func (o *offsets) add(offset int64) {
	if len(o.tail) == runLength {
		o.pack()
	}
	o.tail = append(o.tail, offset)
}

// pack turns the tail into a run. It fits a straight line under the entries, and stores how far each lies above it.
func (o *offsets) pack() {
	step := (o.tail[runLength-1] - o.tail[0]) / (runLength - 1)
	low, high := o.tail[0], o.tail[0]
	for i := range o.tail {
		o.tail[i] -= int64(i) * step
		low, high = min(low, o.tail[i]), max(high, o.tail[i])
	}
	width := (bits.Len64(uint64(high-low)) + 7) / 8
	o.runs = append(o.runs, offsetRun{low, step, int64(16*len(o.excess) + width)})
	for _, level := range o.tail {
		o.excess = binary.LittleEndian.AppendUint64(o.excess, uint64(level-low))[:len(o.excess)+width]
	}
	o.tail = o.tail[:0]
}

// trim frees the spare capacity of the slices.
func (o *offsets) trim() {
	o.runs, o.excess, o.tail = append([]offsetRun(nil), o.runs...), append([]byte(nil), o.excess...), append([]int64(nil), o.tail...)
}
