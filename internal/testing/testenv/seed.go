package testenv

import (
	"flag"

	_ "pgregory.net/rapid" // It defines the flag.
)

// Importing this package makes property tests repeatable. Pass -rapid.seed=0 to try new cases.
func init() { _ = flag.Set("rapid.seed", "1") }
