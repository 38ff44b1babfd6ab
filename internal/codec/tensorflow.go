package codec

import "github.com/tfshard/tfshard/internal/codec/bmp"

// ForeignToTensorFlow names the kind of an image file that tf.io.decode_image refuses or misreads, and is "" for any other.
func ForeignToTensorFlow(data []byte) string {
	switch format := Sniff(data); format {
	case Unknown, JPEG, PNG, GIF:
		return ""
	case BMP:
		if f, err := bmp.Parse(data); err != nil || f.IsPlain() {
			return ""
		}
		return "palette or packed BMP"
	default:
		return format.String()
	}
}
