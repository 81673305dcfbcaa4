- id: tf-lint
  name: tf-lint
  description: Finds the mistakes that tf.function hides.
  entry: tf-lint --force-exclude --with-callers
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
