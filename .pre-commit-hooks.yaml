- id: msopgen-check
  name: msopgen check
  description: Check each operator project that has a changed file.
  entry: msopgen check
  language: python
  # One process, so that a project is checked once however many of its files changed.
  require_serial: true
  files: |-
    (?x)(^|/)(
      msopgen\.yaml
      | ops/[^/]+\.ya?ml
      | (op_proto|cpukernel|tbe|op_host|op_kernel|framework/\w+_plugin)/.+\.(cc|cpp|h|ini|py)
    )$

- id: msopgen-check-definitions
  name: msopgen check (definitions)
  description: Check definition files. Say which with `files`, and give the options of `gen` as `args`.
  entry: msopgen check
  language: python
  files: ^$
