package main

import (
	. "github.com/mmcloughlin/avo/build" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"   //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// frame writes, for each row, a gap of fill and then n bytes, which must be at least 64. The fill runs over into the row.
func frame() {
	vector.Function("frameAsm", "func(dst, src *uint8, gap, n, stride, rows int, fill uint8)")
	dst, src, gap, fill := word("dst"), word("src"), word("gap"), vector.Broadcast(VPBROADCASTB, "fill")
	repeat("row", word("rows"), func() {
		sweep("gap", gap, 32, func(i Register) { VMOVDQU(fill, indexed(dst, i, 0)) })
		ADDQ(gap, dst)
		cover(word("n"), 64, func(i Register) {
			PREFETCHT0(indexed(dst, i, 1024))
			VMOVDQU(loaded(indexed(src, i, 0)), indexed(dst, i, 0))
			VMOVDQU(loaded(indexed(src, i, 32)), indexed(dst, i, 32))
		})
		ADDQ(word("n"), dst)
		ADDQ(word("stride"), src)
	})
	finish()
}

// stream copies whole registers to an aligned place, past the cache.
func stream() {
	vector.Function("streamAsm", "func(dst, src *uint8, n int)")
	dst, src := word("dst"), word("src")
	sweep("block", word("n"), 32, func(i Register) { VMOVNTDQ(loaded(indexed(src, i, 0)), indexed(dst, i, 0)) })
	finish()
}
