package cloud

// New gives each test a store of its own.
var New = newStore
