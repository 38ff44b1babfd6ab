package wire

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/zeebo/xxh3"
)

// Digest hashes all that a value holds or points to, which must have no cycles. Equal values have equal
// digests in every process, whereas Marshal's bytes depend on the order of maps and on what it has encoded before.
func Digest(value any) xxh3.Uint128 { return digestOf(reflect.ValueOf(&value).Elem()) }

func digestOf(values ...reflect.Value) xxh3.Uint128 {
	var spelled []byte
	for _, v := range values {
		spelled = spell(spelled, v)
	}
	return xxh3.Hash128(spelled)
}

func spell(to []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return append(to, 0)
		}
		return spell(append(append(to, v.Elem().Type().String()...), 0), v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			to = spell(to, v.Field(i))
		}
		return to
	case reflect.Slice, reflect.Array:
		to = binary.AppendUvarint(to, uint64(v.Len()))
		for i := range v.Len() {
			to = spell(to, v.Index(i))
		}
		return to
	case reflect.Map:
		var sum xxh3.Uint128
		for key, value := range v.Seq2() {
			entry := digestOf(key, value)
			sum.Hi, sum.Lo = sum.Hi+entry.Hi, sum.Lo+entry.Lo
		}
		return binary.AppendUvarint(binary.AppendUvarint(to, sum.Hi), sum.Lo)
	case reflect.String:
		return append(binary.AppendUvarint(to, uint64(v.Len())), v.String()...)
	}
	switch {
	case v.CanInt():
		return binary.AppendVarint(to, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(to, v.Uint())
	}
	return fmt.Appendf(to, "%#v;", v) // Unlike %v, it calls no String method, which might round.
}
