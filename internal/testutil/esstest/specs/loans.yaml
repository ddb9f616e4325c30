# A limit that takes many different rows to reach, an identity of two parts, and
# a command that creates a row or else reads the one that is there.
format: ess/32
system: loans
version: v1
domain: loans.core
types:
  - {name: loans.core.ToolId, kind: newtype, of: Uuid}
  - {name: loans.core.Place, kind: struct, fields: [{name: aisle, type: Integer}, {name: bin, type: String}]}
  - {name: loans.core.Size, kind: enum, variants: [{name: Small, code: S}, Large]}
entities:
  - name: loans.core.Tool
    identity: {name: tool_id, type: loans.core.ToolId}
    fields: [{name: holder, type: Optional<String>, presence: omitted_or_null}]
    lifecycle:
      initial: In
      states: [{name: In, wire: in}, Out]
      transitions: [{name: lend, from: [In], to: Out}, {name: return, from: [Out], to: In}]
  - name: loans.core.Bin
    identity: {name: place, type: loans.core.Place}
    fields: [{name: size, type: loans.core.Size}]
    lifecycle: {initial: Used, states: [Used]}
errors: [{name: loans.core.No}]
events:
  - {name: loans.core.Bought, fields: [{name: tool_id, type: loans.core.ToolId}]}
  - {name: loans.core.Claimed, fields: [{name: place, type: loans.core.Place}]}
commands:
  - name: loans.core.Buy
    outcomes: [{name: bought, creates: loans.core.Tool, instance: tool_id, emits: [loans.core.Bought]}]
  - name: loans.core.Lend
    input: [{name: tool_id, type: loans.core.ToolId}, {name: holder, type: String}]
    outcomes:
      - {name: out, wrong_state: true, error: loans.core.No}
      - name: at-limit
        when_related: {entity: loans.core.Tool, where: [holder == input.holder, state == Out], count: {gte: 10}}
        error: loans.core.No
      - {name: lent, moves: loans.core.Tool.lend, instance: tool_id, sets: {holder: input.holder}}
  - name: loans.core.Return
    input: [{name: tool_id, type: loans.core.ToolId}]
    outcomes:
      - {name: in, wrong_state: true, error: loans.core.No}
      - {name: returned, moves: loans.core.Tool.return, instance: tool_id, sets: {holder: {cleared: true}}}
  - name: loans.core.Claim
    input: [{name: place, type: loans.core.Place}, {name: size, type: loans.core.Size}]
    outcomes:
      - {name: too-large, when_subject: {predicate: size == Large}, error: loans.core.No}
      - {name: resized, when_subject: {predicate: size == Small}, updates: loans.core.Bin, instance: place, sets: {size: input.size}}
      - name: claimed
        creates: loans.core.Bin
        instance: place
        sets: {size: input.size}
        emits: [loans.core.Claimed]
        payload: {loans.core.Claimed: {place: input.place}}
  - name: loans.core.Pack
    input: [{name: weight, type: Integer}]
    outcomes:
      - {name: refused, when: true, error: loans.core.No}
      - {name: packed, when: weight < 5, accepts: nothing}
views:
  - name: loans.core.Tools
    source: loans.core.Tool
    consistency: read_your_writes
    fields: [{name: tool_id, type: loans.core.ToolId}, {name: holder, type: Optional<String>}, {name: state, type: loans.core.Tool.State}]
  - name: loans.core.Bins
    source: loans.core.Bin
    consistency: read_your_writes
    fields: [{name: place, type: loans.core.Place}, {name: size, type: loans.core.Size}]
