package jpeg

// line returns one component's samples for row y of the crop. The rows that it interpolates must be ready.
//
// Interpolation weighs the nearer sample 3 and the farther 1, in each direction
// that is stretched. The rounding alternates as it does in libjpeg-turbo.
func (p *plane) line(y int) []byte {
	near, far := p.row(p.near), p.row(p.far)
	at, n := p.first, p.count
	switch {
	case !p.smooth && p.stretch.X == 1:
		return near[at:][:n]
	case !p.smooth:
		for i := range n * p.stretch.X {
			p.stretched[i] = near[at+i/p.stretch.X]
		}
	case p.stretch.X == 1:
		blendRows(p.stretched[:n], near[at:], far[at:], 1+y%2)
	case p.stretch.Y == 1:
		blendAndDouble(p.stretched[:2*n], near[at-1:], near[at-1:], 4, 8)
	default:
		blendAndDouble(p.stretched[:2*n], near[at-1:], far[at-1:], 8, 7)
	}
	return p.cropped
}

// rowsFor returns the rows of samples that row y of pixels depends on. They may be the same.
func (p *plane) rowsFor(y int) (near, far int) {
	switch {
	case p.stretch.Y == 1:
		return y, y
	case p.smooth:
		return y / 2, min(max(y/2+y%2*2-1, 0), p.size.Y-1)
	}
	return y / p.stretch.Y, y / p.stretch.Y
}

// extendEdges repeats the samples at the image's left and right edges, in a new row of blocks.
func (p *plane) extendEdges(rows []byte) {
	// If the plane stops short of an edge, the crop does not reach the repeated sample.
	end := p.column(min(p.size.X, p.blocks.Max.X*p.side))
	for y := range p.side {
		row := rows[y*p.stride:]
		row[margin-1], row[end] = row[margin], row[end-1]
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
