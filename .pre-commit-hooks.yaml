# A change to any file can matter, as tables and snapshots may be anywhere, so each hook looks at the whole project.
- id: mapc-check
  name: mapc check
  description: Check the specs against the snapshot.
  entry: mapc check
  language: python
  pass_filenames: false
  always_run: true

- id: mapc-build
  name: mapc build --check
  description: Check the specs, and that build/ is up to date with them.
  entry: mapc build --check
  language: python
  pass_filenames: false
  always_run: true

- id: mapc-test
  name: mapc test
  description: Run the example rows of the specs.
  entry: mapc test
  language: python
  pass_filenames: false
  always_run: true
