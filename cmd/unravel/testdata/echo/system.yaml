# Every kind of type, and names that the generated package has for something else.
format: ess/27
system: echo
version: v1
domain: echo.all

types:
  - {name: echo.all.Tag, kind: newtype, of: String}
  - {name: echo.all.Clock, kind: enum, variants: [Slow, Fast]}
  - name: echo.all.Shape
    kind: union
    tag: kind
    variants: {square: Integer, named: echo.all.Tag}
  - name: echo.all.Target
    kind: struct
    fields:
      - {name: text, type: String}
      - {name: yes_no, type: Boolean}
      - {name: count, type: Integer}
      - {name: price, type: Decimal}
      - {name: ratio, type: Binary64}
      - {name: uuid, type: Uuid}
      - {name: data, type: Bytes}
      - {name: at, type: Timestamp}
      - {name: wait, type: Duration}
      - {name: extra, type: Json}
      - {name: tags, type: "Optional<List<echo.all.Tag>>"}
      - {name: sizes, type: "Map<Integer, Decimal>"}
      - {name: shape, type: echo.all.Shape}
      - {name: clock, type: echo.all.Clock}
      - {name: note, type: Optional<String>, presence: null_when_absent}

entities:
  - name: echo.all.Item
    identity: {name: item_id, type: String}
    fields:
      - {name: all, type: echo.all.Target}
    lifecycle: {initial: Kept, states: [Kept], terminal: [Kept]}

commands:
  - name: echo.all.Keep
    input:
      - {name: all, type: echo.all.Target}
      - {name: copies, type: Integer}
    response:
      - {name: item_id, type: String}
    outcomes:
      - name: too-many
        when: copies > 3
        error: echo.all.TooMany
        payload:
          echo.all.TooMany: {copies: input.copies}
      - name: too-few
        when: copies < 1
        error: echo.all.TooFew
      - name: kept
        creates: echo.all.Item
        instance: item_id
        sets: {all: input.all}
        emits: [echo.all.Run]
        payload:
          echo.all.Run: {item_id: {response: item_id}, all: input.all}

events:
  - name: echo.all.Run
    fields:
      - {name: item_id, type: String}
      - {name: all, type: echo.all.Target}

errors:
  - name: echo.all.TooFew
  - name: echo.all.TooMany
    fields:
      - {name: copies, type: Integer}

views:
  - name: echo.all.Items
    source: echo.all.Item
    consistency: read_your_writes
    params:
      - {name: id, type: String}
    filter: item_id != param.id
    fields:
      - {name: item_id, type: String}
      - {name: all, type: echo.all.Target}
      - {name: state, type: echo.all.Item.State}
