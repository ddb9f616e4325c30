# Identities that callers choose, a counter, text lengths, numbers past 2^53 and sums.
format: ess/27
system: stock
version: v1
domain: stock.core
types:
  - {name: stock.core.Sku, kind: newtype, of: String}
entities:
  - name: stock.core.Item
    identity: {name: sku, type: stock.core.Sku}
    fields:
      - {name: label, type: String}
      - {name: note, type: Optional<String>}
      - {name: price, type: Integer}
      - {name: held, type: Integer}
    invariants: [held <= 2]
    lifecycle: {initial: Open, states: [Open, Closed], transitions: [{name: close, from: [Open], to: Closed}]}
errors: [{name: stock.core.No}]
events: [{name: stock.core.Changed, fields: [&sku {name: sku, type: stock.core.Sku}]}]
commands:
  - name: stock.core.List
    input: [*sku, {name: label, type: String}, {name: price, type: Integer}, {name: tags, type: List<String>}]
    outcomes:
      - {name: long, when: label.count > 5, error: stock.core.No}
      - {name: mispriced, when: {any: [price < 0, price > 9007199254740992]}, error: stock.core.No}
      - {name: repeated, when: {not: {distinct: {in: tags, as: tag}}}, error: stock.core.No}
      - {name: taken, existing_instance: true, error: stock.core.No}
      - name: listed
        creates: stock.core.Item
        sets: {label: input.label, price: input.price, held: 0}
        <<: &changed
          instance: sku
          emits: [stock.core.Changed]
          payload: {stock.core.Changed: {sku: input.sku}}
  - name: stock.core.Annotate
    input: [*sku, {name: note, type: Optional<String>}]
    outcomes:
      - {name: annotated, updates: stock.core.Item, sets: {note: input.note}, <<: *changed}
      - &unknown {name: unknown, unknown_instance: true, error: stock.core.No}
  - name: stock.core.Hold
    input: [*sku]
    outcomes:
      - {name: unavailable, when_subject: {predicate: {any: [state == Closed, held >= 2]}}, error: stock.core.No}
      - {name: held, updates: stock.core.Item, sets: {held: {increment: 1}}, <<: *changed}
      - *unknown
  - name: stock.core.Close
    input: [*sku]
    outcomes:
      - {name: closed, moves: stock.core.Item.close, <<: *changed}
      - {name: closed-already, wrong_state: true, error: stock.core.No}
      - *unknown
  - name: stock.core.Remove
    input: [*sku]
    outcomes:
      - {name: in-use, when_subject: {predicate: held > 0}, error: stock.core.No}
      - {name: removed, deletes: stock.core.Item, <<: *changed}
      - *unknown
  - name: stock.core.Ship
    input: [{name: kilos, type: Decimal}, {name: country, type: String}]
    outcomes:
      - {name: heavy, when: kilos > 30, error: stock.core.No}
      - {name: closed-border, when: {country: {equals_ignore_case: atlantis}}, error: stock.core.No}
      - {name: off-the-map, when: country > zz, error: stock.core.No}
      - {name: shipped, accepts: nothing}
views:
  - name: stock.core.Items
    <<: &items
      source: stock.core.Item
      consistency: read_your_writes
      order_by: [held desc]
      fields: [*sku, {name: label, type: String}, {name: note, type: Optional<String>}, {name: held, type: Integer}]
  - {name: stock.core.Held, params: [{name: least, type: Integer}], filter: held >= param.least, <<: *items}
  - name: stock.core.Worth
    source: stock.core.Item
    consistency: read_your_writes
    fields:
      - {name: items, type: Integer, aggregate: {count: {}}}
      - {name: total, type: Integer, aggregate: {sum: price}}
