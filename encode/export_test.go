package encode

// These let a test pass the limits with a few samples.
var QueueMemory, RecentKeySlots, RoomSize, HeldGroups = &queueMemory, &recentKeySlots, &maxRoom, &heldGroups
