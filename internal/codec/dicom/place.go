package dicom

import "math"

// A Place says where a file's image lies among those of a study.
type Place struct {
	Patient, Series string // Their ids.
	Frames          int
	Instance        float64
	// Normal is the direction across the slice, and Depth the slice's distance along it in millimetres.
	// Both are zero if the file does not give them.
	Normal [3]float64
	Depth  float64
}

// IsParallel reports whether two slices face the same way, as far as their files say.
func (p Place) IsParallel(other Place) bool {
	a, b := p.Normal, other.Normal
	return a == [3]float64{} || b == [3]float64{} || a[0]*b[0]+a[1]*b[1]+a[2]*b[2] > 0.999
}

// Locate reads a file's place from its start. It reports whether that reached to the description of the pixels.
func Locate(head []byte) (p Place, found bool) {
	f, _ := scan(head) // Any damage is for Parse to report.
	p = Place{Patient: f.patient.text(), Series: f.series.text(), Frames: f.Frames}
	_ = f.instance.numbers("", &p.Instance)
	nan := math.NaN()
	at, across, down := [3]float64{2: nan}, [3]float64{}, [3]float64{2: nan}
	_ = f.position.numbers("", &at[0], &at[1], &at[2])
	_ = f.orientation.numbers("", &across[0], &across[1], &across[2], &down[0], &down[1], &down[2])
	if math.IsNaN(down[2]) {
		across, down = [3]float64{1, 0, 0}, [3]float64{0, 1, 0} // An axial slice.
	}
	for i := 0; i < 3 && !math.IsNaN(at[2]); i++ {
		p.Normal[i] = across[(i+1)%3]*down[(i+2)%3] - across[(i+2)%3]*down[(i+1)%3]
		p.Depth += p.Normal[i] * at[i]
	}
	return p, f.bits > 0
}
