package neon

import "fmt"

// Splat returns a vector with a general register, or a constant, in each element.
func (s Shape) Splat(value any) Reg {
	if isImmediate(value) {
		value = X.Of("MOVD", value)
	}
	return s.Of("VDUP", value)
}

// Zero returns a vector of zeros.
func (s Shape) Zero() Reg { return B16.Of("VMOVI", 0).As(s) }

// Constant returns a vector whose elements a function gives.
func (s Shape) Constant(element func(i int) int) Reg {
	return s.Load(At(Table(s, 16/s.element, element), 0))
}

// Lanes loads up to eight 16-bit factors, and returns the lane that holds each.
func Lanes(factors ...int) (lanes []Reg) {
	v := H8.Constant(func(i int) int { return factors[i%len(factors)] })
	for i := range factors {
		lanes = append(lanes, v.Lane(i))
	}
	return lanes
}

var moves = map[int]string{16: "FMOVQ", 8: "FMOVD", 4: "FMOVS"}

// Load returns the vector at an address.
func (s Shape) Load(from Compound) Reg { return Shape{size: s.size}.Of(moves[s.size], from).As(s) }

// Store writes a vector to an address.
func Store(v Reg, to Compound) { Do(moves[v.size], v.As(Shape{size: v.size}), to) }

// Read loads n vectors, and moves the pointer past them.
func (s Shape) Read(n int, pointer Reg) List {
	list := s.List(n)
	Do("VLD1.P", At(pointer, n*s.size), list)
	return list
}

// ReadChannels is Read for interleaved elements: each vector gets one channel.
func (s Shape) ReadChannels(n int, pointer Reg) List {
	list := s.List(n)
	Do(fmt.Sprintf("VLD%d.P", n), At(pointer, n*s.size), list)
	return list
}

// Write stores vectors, and moves the pointer past them.
func Write(pointer Reg, list ...Reg) { Do("VST1.P", List(list), At(pointer, len(list)*list[0].size)) }

// WriteChannels is Write that interleaves the vectors' elements.
func WriteChannels(pointer Reg, list List) {
	Do(fmt.Sprintf("VST%d.P", len(list)), list, At(pointer, len(list)*list[0].size))
}

// Zip runs rounds of a transposition, each of which zips the first half of the
// vectors with the second. After log2(r) rounds, r rows have become columns.
func Zip(rounds int, vectors []Reg) []Reg {
	for range rounds {
		var zipped []Reg
		for i, a := range vectors[:len(vectors)/2] {
			b := vectors[len(vectors)/2+i]
			zipped = append(zipped, a.Of("VZIP1", b, a), a.Of("VZIP2", b, a))
		}
		vectors = zipped
	}
	return vectors
}

// Repeat runs body at least once, and takes step from n each time until nothing is left.
func Repeat(n Reg, step any, body func()) {
	top := Loop()
	body()
	Do("SUBS", step, n)
	Do("BGT", top)
}

// IfNotZero skips body if a register is zero.
func IfNotZero(r Reg, body func()) {
	end := newLabel("skip")
	Do("CBZ", r, end)
	body()
	Label(end)
}

// A Cursor is a pointer, and the bytes by which it moves on for each element.
type Cursor struct {
	pointer Reg
	size    any
}

// By returns the cursor of a pointer whose elements have a size, a constant or a register.
func (r Reg) By(size any) Cursor { return Cursor{r, size} }

// Cover is Repeat for a loop that must stay within n elements, which is at least
// one step: its last step overlaps the one before. The body moves the cursors on.
func Cover(n Reg, step int, cursors []Cursor, body func()) {
	Do("SUB", step, n)
	top := Loop()
	body()
	Do("SUBS", step, n)
	Do("BGE", top)
	Do("CMN", step, n)
	Do("BEQ", "covered")
	for _, c := range cursors {
		if isImmediate(c.size) {
			c.size = X.Of("MOVD", c.size)
		}
		Do("MADD", c.size, c.pointer, n, c.pointer)
	}
	Do("MOVD", 0, n)
	Do("B", top)
	Label("covered")
}
