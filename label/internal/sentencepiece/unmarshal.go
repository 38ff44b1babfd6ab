package sentencepiece

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errNoModel = errors.New("not a SentencePiece model, or not a whole one: give the .model file that training wrote")

// The fields of sentencepiece_model.proto that bear on encoding. Generated code
// would clash, in the protobuf registry, with any other copy in a user's program.
const (
	modelPiece      = 1
	modelTrainer    = 2
	modelNormalizer = 3

	pieceText  = 1
	pieceScore = 2
	pieceType  = 3

	trainerModelType    = 3
	trainerSpaceSuffix  = 24
	trainerByteFallback = 35

	normalizerRules        = 2
	normalizerDummySpace   = 3
	normalizerSqueezeSpace = 4
	normalizerEscapeSpace  = 5
)

// message holds the values of a protocol buffer's fields, by number.
type message struct {
	numbers map[protowire.Number]uint64
	bodies  map[protowire.Number][][]byte
}

func (m message) number(field protowire.Number, fallback uint64) uint64 {
	if value, set := m.numbers[field]; set {
		return value
	}
	return fallback
}

func (m message) body(field protowire.Number) []byte {
	if bodies := m.bodies[field]; len(bodies) > 0 {
		return bodies[len(bodies)-1]
	}
	return nil
}

// reader remembers whether any message was malformed.
type reader struct{ failed bool }

func (r *reader) read(content []byte) message {
	m := message{map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}}
	for len(content) > 0 {
		field, wireType, size := protowire.ConsumeField(content)
		if size < 0 {
			r.failed = true
			break
		}
		_, _, tagSize := protowire.ConsumeTag(content)
		switch value := content[tagSize:size]; wireType {
		case protowire.VarintType:
			m.numbers[field], _ = protowire.ConsumeVarint(value)
		case protowire.Fixed32Type:
			bits, _ := protowire.ConsumeFixed32(value)
			m.numbers[field] = uint64(bits)
		case protowire.BytesType:
			body, _ := protowire.ConsumeBytes(value)
			m.bodies[field] = append(m.bodies[field], body)
		}
		content = content[size:]
	}
	return m
}

func unmarshal(content []byte) (*Model, error) {
	var r reader
	file := r.read(content)
	trainer, spec := r.read(file.body(modelTrainer)), r.read(file.body(modelNormalizer))
	m := &Model{
		algorithm:    algorithm(trainer.number(trainerModelType, uint64(unigram))),
		byteFallback: trainer.number(trainerByteFallback, 0) != 0,
		normalizer: normalizer{
			spaceIsSuffix: trainer.number(trainerSpaceSuffix, 0) != 0,
			dummySpace:    spec.number(normalizerDummySpace, 1) != 0,
			squeezeSpace:  spec.number(normalizerSqueezeSpace, 1) != 0,
			space:         SpaceMark,
		},
	}
	if spec.number(normalizerEscapeSpace, 1) == 0 {
		m.normalizer.space = " "
	}
	for _, body := range file.bodies[modelPiece] {
		p := r.read(body)
		if len(p.body(pieceText)) == 0 {
			return nil, errNoModel
		}
		m.pieces = append(m.pieces, piece{
			text:  string(p.body(pieceText)),
			score: math.Float32frombits(uint32(p.number(pieceScore, 0))),
			kind:  pieceKind(p.number(pieceType, uint64(normalPiece))),
		})
	}
	var ok bool
	m.normalizer.rules, ok = parseRules(spec.body(normalizerRules))
	// The normalizer comes last, so a file that was cut between fields lacks it.
	if !ok || r.failed || file.bodies[modelNormalizer] == nil {
		return nil, errNoModel
	}
	return m, nil
}
