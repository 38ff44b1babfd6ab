package main

func Example() {
	main()
	// Output:
	// epoch 0 images [3 5 3 256 256] masks [3 5 256 256]
	//   values from -1.47 to 1.25
	//   scan a: nodule, 3 slices, masks on [1]
	//   scan c: nodule, 4 slices, masks on [1 2]
	//   scan b: clear, 2 slices, masks on []
	// cache hits so far: 0
	// epoch 1 images [3 5 3 256 256] masks [3 5 256 256]
	//   values from -1.47 to 1.25
	//   scan a: nodule, 3 slices, masks on [1]
	//   scan c: nodule, 4 slices, masks on [1 2]
	//   scan b: clear, 2 slices, masks on []
	// cache hits so far: 3
}
