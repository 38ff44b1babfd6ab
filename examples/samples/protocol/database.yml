Databases:
  Lines: ../lines/{uri}.png
Protocols:
  Lines:
    Transcription:
      Small:
        train:
          uri: train.lst
          label: ../lines/{uri}.txt
        test:
          uri: ["03"]
          label: ../lines/{uri}.txt
