package source

// Origin is the Source that At returns.
type Origin = origin
