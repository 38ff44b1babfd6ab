package transform

import (
	"image"
)

var shearXStep = Definition{
	Usage: "shear-x=0.3 or shear-x=-0.3-0.3:nearest", InGo: "ShearX",
	Help: "Moves each row to the left by this slope times its distance from the top.",
	New:  func(a *Arguments) Step { return ShearX(a.amounts(), a.warpOptions()) },
}

// ShearX moves each row to the left by a draw from slopes, times its distance from the top.
func ShearX(slopes Range, options WarpOptions) Step { return shearX.moving(slopes, options) }

var shearYStep = Definition{
	Usage: "shear-y=0.3", InGo: "ShearY",
	Help: "Moves each column up by this slope times its distance from the left.",
	New:  func(a *Arguments) Step { return ShearY(a.amounts(), a.warpOptions()) },
}

// ShearY moves each column up by a draw from slopes, times its distance from the left.
func ShearY(slopes Range, options WarpOptions) Step { return shearY.moving(slopes, options) }

var translateXStep = Definition{
	Usage: "translate-x=10 or translate-x=-32-32", InGo: "TranslateX",
	Help: "Shifts to the right by this many pixels, rounded towards zero.",
	New:  func(a *Arguments) Step { return TranslateX(a.amounts(), a.fill("black")) },
}

// TranslateX shifts to the right by a draw from pixels, rounded towards zero.
func TranslateX(pixels Range, fill float64) Step {
	return translateX.moving(pixels, WarpOptions{Fill: fill})
}

var translateYStep = Definition{
	Usage: "translate-y=10", InGo: "TranslateY",
	Help: "Shifts down by this many pixels.",
	New:  func(a *Arguments) Step { return TranslateY(a.amounts(), a.fill("black")) },
}

// TranslateY is [TranslateX] downwards.
func TranslateY(pixels Range, fill float64) Step {
	return translateY.moving(pixels, WarpOptions{Fill: fill})
}

// The operations that move pixels. Only the policies use rotate.
var (
	shearX = &operation{name: "shear-x", limits: Range{-10, 10}, move: func(old image.Point, slope float64, o WarpOptions) Move {
		return Move{Back: [2][3]float64{{1, slope, slope * float64(old.Y) / 2}, {0, 1}}, Filter: o.Filter, Fill: o.Fill}
	}}
	shearY = &operation{name: "shear-y", limits: Range{-10, 10}, move: func(old image.Point, slope float64, o WarpOptions) Move {
		return Move{Back: [2][3]float64{{1, 0}, {slope, 1, slope * float64(old.X) / 2}}, Filter: o.Filter, Fill: o.Fill}
	}}
	translateX = &operation{name: "translate-x", limits: Range{-maxSide, maxSide}, move: func(old image.Point, pixels float64, o WarpOptions) Move {
		return Move{Window: rectAt(-int(pixels), 0, old), Fill: o.Fill}
	}}
	translateY = &operation{name: "translate-y", limits: Range{-maxSide, maxSide}, move: func(old image.Point, pixels float64, o WarpOptions) Move {
		return Move{Window: rectAt(0, -int(pixels), old), Fill: o.Fill}
	}}
	rotate = &operation{name: "rotate", move: func(old image.Point, degrees float64, o WarpOptions) Move {
		return motion{degrees: degrees, scale: 1}.move(old, o)
	}}
)
