package main

func Example() {
	main()
	// Output:
	// the model needs 39 classes, and the blank is 38
	// images [4 150 50 1] seq_lens [150 150 150 150]
	// 13% ink
	// m8Z1_03.png [23 9 36 2] m8z1
	// 7Kp2_00.png [8 21 26 3] 7kp2
	// aa93_01.png [11 11 10 4] aa93
	// Hx40b_02.png [18 34 5 1 12] hx40b
}
