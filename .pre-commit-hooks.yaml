# The hooks read the whole tree, since a chart or an overlay decides references in files that did not change.
# They are built as a wheel, since `language: rust` would ignore Cargo.lock.
- id: tagbuoy-check
  name: tagbuoy check
  description: Check that every image that the repository names can be pulled.
  entry: tagbuoy check
  language: python
  pass_filenames: false
  types: [text]

- id: tagbuoy-preflight
  name: tagbuoy preflight
  description: Check that the workloads can be scheduled on a fresh cluster. Needs no network.
  entry: tagbuoy preflight
  language: python
  pass_filenames: false
  types_or: [yaml, json]
