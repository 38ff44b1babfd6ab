package order

import "sort"

// Locate returns the shard that holds record n, given the number of each shard's first record and then the total.
func Locate(starts []int64, n int64) (shard int, ok bool) {
	shard = sort.Search(len(starts), func(i int) bool { return starts[i] > n }) - 1
	return shard, shard >= 0 && shard < len(starts)-1
}
