package encode

// QueueMemory lets a test make a Writer spill.
var QueueMemory = &queueMemory
