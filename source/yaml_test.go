package source_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
)

func TestAProtocolGivesSplitsLabelsAndFields(t *testing.T) {
	files := with(nil, "db/audio/a.wav", "RIFF a", "db/audio/b.wav", "RIFF b", "db/train.lst", "a\na\ngone\n", "db/who.map", "a Ann Lee\ngone x\n", "db/database.yml", `
Databases: {Calls: 'audio/{uri}.wav'}
Protocols:
  Calls:
    Speakers:
      Small:
        train: {uri: train.lst, speaker: who.map, rate: 8000, unread: missing.rttm}
        development: {uri: [b], speaker: Bo, rate: 16000}
`)
	listing, err := open(t, files, "db/database.yml", "bytes=wav label-column=speaker columns=rate:int")
	require.NoError(t, err)
	assert.Equal(t, []string{"development", "train"}, listing.Splits())
	assert.Equal(t, []string{`data=["RIFF a"] key=["a"] label=["Ann Lee"] rate=[8000]`, `data=["RIFF b"] key=["b"] label=["Bo"] rate=[16000]`}, examples(t, listing))
	assert.ErrorContains(t, listing.Problems, "there is no file for gone at db/audio/gone.wav")

	_, err = open(t, files, "db/database.yml", "bytes=wav")
	assert.ErrorContains(t, err, "choose the label with Options.LabelColumn")
}

func TestARecipesPathsStartAtItselfAndOptionsOverrideIt(t *testing.T) {
	files := with(pictures("sets/pets/cat/1.png", "sets/pets/dog/2.png"), "sets/1.txt", "cat/1.png", "sets/2.txt", "dog/2.png", "1.txt", "dog/2.png",
		"sets/pets.yml", "source: pets\nsplit-lists:\n  val: '{fold}.txt'\nfold: 1\n")
	for settings, want := range map[string]string{"": "val cat/1.png cat", "fold=2": "val dog/2.png dog", "split-lists=test={fold}.txt": "test dog/2.png dog"} {
		listing, err := open(t, files, "sets/pets.yml", settings)
		require.NoError(t, err)
		assert.Equal(t, []string{want}, lines(listing))
	}
}

func TestBadRecipesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"source: a\nlables: t.csv":    `line 2: lables: there is no setting "lables"`,
		"source: a\ndownload-dir: x":  "line 2: download-dir:",
		"source: a\nsource: b":        `line 2: mapping key "source" already defined`,
		"source: a\nheader: [[a], b]": "line 2: this is not the kind of value",
		"split-lists:\n\ttrain: a":    "line 2: found character that cannot start any token, such as a tab",
		"root: a":                     "neither Protocols nor",
	} {
		_, err := open(t, fixture.Files{"r.yml": []byte(text)}, "r.yml", "")
		assert.ErrorContains(t, err, want)
	}
}
