//go:build !unix

package testenv

import "testing"

// Guarded returns n zeroed elements. Only Unix gives them a guard page.
func Guarded[T any](_ testing.TB, n int, _ bool) []T { return make([]T, n) }
