- id: tfshard-verify
  name: tfshard verify
  description: Checks the TFRecord shards, manifests and index files that a commit changes.
  entry: tfshard verify
  language: golang
  # NAME.data-00000-of-00001 is a TensorFlow checkpoint, and no shard.
  files: '(?i)(\.(tfrecords?|tfrecs?|tfr|records?)(-\d+-of-\d+)?|(?<!\.data)-\d+-of-\d+)(\.(gz|gzip|z|zz|zlib|snappy))?$|(^|/)(tfshard\.json|index/[^/]+\.tfrecord\.(idx|blocks))$'
  require_serial: true
