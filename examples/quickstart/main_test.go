package main

func Example() {
	main()
	// Output:
	// packed 24 images, with the charset [0 1 2 3 4 5 6 7 8 9]
	// verified 24 records in 2 shards
	// the first batch:
	//   keys     [555_06.png 38470_11.png 49_12.png]
	//   images   [3 112 32 1] float32
	//   texts    [555 38470 49]
	//   indices  [0 0 0 1 0 2 1 0 1 1 1 2 1 3 1 4 2 0 2 1]
	//   values   [5 5 5 3 8 4 7 0 4 9]
	//   shape    [3 5]
	//   seq_lens [112 112 112]
}
