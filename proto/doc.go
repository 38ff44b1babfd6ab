// Package proto reads and writes the payloads of TFRecord files: TensorFlow's
// Example and SequenceExample messages.
//
// [View] parses a payload and [Builder] writes one, both without allocating.
// The generated messages, from [Example] down, are for code that wants ordinary
// protocol buffers. All three agree on every byte.
//
// On the wire a message is a series of numbered fields, nested like this:
//
//	Example, SequenceExample
//	├─ 1 features, context
//	│    └─ 1 entry, repeated
//	│         ├─ 1 name
//	│         └─ 2 Feature
//	│              └─ 1 bytes | 2 floats | 3 integers
//	│                   └─ 1 a value, or a packed run of numbers, repeated
//	└─ 2 feature lists (SequenceExample only)
//	     └─ 1 entry, repeated
//	          ├─ 1 name
//	          └─ 2 FeatureList
//	               └─ 1 Feature, one a step
package proto
