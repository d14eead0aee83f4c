version: "2"

run:
  build-tags: [installed, realmodel]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [goppi]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, gochecknoinits, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    # Imports point down the list of layers in docs/architecture.md. Each rule
    # allows a layer itself and those below it.
    depguard:
      rules:
        session:
          files: ["**/internal/session/**"]
          list-mode: lax
          deny: [{pkg: goppi/internal/front, desc: a higher layer}]
        gate:
          files: ["**/internal/gate/**"]
          list-mode: lax
          deny: [{pkg: goppi/internal/front, desc: a higher layer}, {pkg: goppi/internal/session, desc: a higher layer}]
        agent:
          files: ["**/internal/agent/**"]
          list-mode: lax
          deny: &others [{pkg: goppi/, desc: a higher layer}]
          allow: [goppi/internal/agent, goppi/internal/tool, goppi/internal/guard, goppi/internal/store, goppi/internal/config, goppi/internal/model, goppi/internal/base]
        tool:
          files: ["**/internal/tool/**"]
          list-mode: lax
          deny: *others
          allow: [goppi/internal/tool, goppi/internal/guard, goppi/internal/store, goppi/internal/config, goppi/internal/model, goppi/internal/base]
        guard:
          files: ["**/internal/guard/**"]
          list-mode: lax
          deny: *others
          allow: [goppi/internal/guard, goppi/internal/store, goppi/internal/config, goppi/internal/model, goppi/internal/base]
        store:
          files: ["**/internal/store/**"]
          list-mode: lax
          deny: *others
          allow: [goppi/internal/store, goppi/internal/config, goppi/internal/model, goppi/internal/base]
        config:
          files: ["**/internal/config/**"]
          list-mode: lax
          deny: *others
          allow: [goppi/internal/config, goppi/internal/model, goppi/internal/base]
        model:
          files: ["**/internal/model/**"]
          list-mode: lax
          deny: *others
          allow: [goppi/internal/model, goppi/internal/base]
        base:
          files: ["**/internal/base/**"]
          list-mode: lax
          deny: *others
          allow: [goppi/internal/base]
        modeltest:
          files: ["**/internal/model/modeltest/**", "!$test"]
          list-mode: lax
          deny: [{pkg: goppi/, desc: the scripted server checks goppi's clients and must share no code with them}]
