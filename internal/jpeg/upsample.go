package jpeg

// line returns a plane's share of the pixels x0 to x1 of row y.
//
// Interpolation weighs the nearer sample 3 and the farther 1, in each direction
// that is stretched. The rounding alternates as it does in libjpeg-turbo.
func (p *plane) line(y, x0, x1 int) []byte {
	row, first := y/p.stretch.Y, x0/p.stretch.X
	near := p.row(row)
	at, n := p.column(first), ceilDiv(x1, p.stretch.X)-first
	far := near
	if p.smooth && p.stretch.Y == 2 {
		far = p.row(p.farRow(y))
	}
	switch {
	case p.smooth && p.stretch.X == 1:
		blendRows(p.stretched[:n], near[at:], far[at:], 1+y%2)
	case p.smooth:
		p.extendEdges(near)
		p.extendEdges(far)
		left, right := 8, 7
		if p.stretch.Y == 1 {
			left, right = 4, 8
		}
		blendAndDouble(p.stretched[:2*n], near[at-1:], far[at-1:], left, right)
	case p.stretch.X == 1:
		return near[at:][:n]
	default:
		for i := range n * p.stretch.X {
			p.stretched[i] = near[at+i/p.stretch.X]
		}
	}
	return p.stretched[x0-first*p.stretch.X:][:x1-x0]
}

// farRow returns the second nearest row of samples to row y of pixels, in a plane of half the height.
func (p *plane) farRow(y int) int {
	return min(max(y/2+y%2*2-1, 0), p.size.Y-1)
}

// extendEdges repeats the samples at the image's left and right edges, if the row has them.
func (p *plane) extendEdges(row []byte) {
	row[margin-1] = row[margin]
	if p.blocks.Max.X*p.side >= p.size.X {
		end := p.column(p.size.X)
		row[end] = row[end-1]
	}
}

func blendRows(out, near, far []byte, rounding int) {
	if blendRowsVector(out, near, far, rounding) {
		return
	}
	for i := range out {
		out[i] = byte((3*int(near[i]) + int(far[i]) + rounding) >> 2)
	}
}

// blendAndDouble makes two pixels of each sample. The rows start one sample early.
func blendAndDouble(out, near, far []byte, leftRounding, rightRounding int) {
	if blendAndDoubleVector(out, near, far, leftRounding, rightRounding) {
		return
	}
	blend := func(i int) int { return 3*int(near[i]) + int(far[i]) }
	left, middle := blend(0), blend(1)
	for i := range len(out) / 2 {
		right := blend(i + 2)
		out[2*i] = byte((3*middle + left + leftRounding) >> 4)
		out[2*i+1] = byte((3*middle + right + rightRounding) >> 4)
		left, middle = middle, right
	}
}
