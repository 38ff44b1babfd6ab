package shard

// SealOf lets a test get a manifest of its own past the checksum.
var SealOf = sealOf
