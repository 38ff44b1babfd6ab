package main

func Example() {
	main()
	// Output:
	// pad 79 start 80 end 81
	// epoch 0 images [4 1 28 146] widths [146 61 114 34]
	//   "Who took the map?"
	//   [80 32 43 50 62 55 50 50 46 62 55 43 40 62 48 36 51 78 81 79 79 79 79 79]
	// epoch 1 images [4 1 28 145] widths [145 122 145 46]
	//   "Meet me at noon."
	//   [80 22 40 40 55 62 48 40 62 36 55 62 49 50 50 49 74 81 79 79 79 79 79 79]
}
