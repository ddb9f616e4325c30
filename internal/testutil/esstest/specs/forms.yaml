# Every type, and a guard of every kind over an input.
format: ess/30
system: forms
version: v1
domain: forms.entry
types:
  - {name: forms.entry.Keys, kind: newtype, of: String, alphabet: "0123456789*#", prefix: "*", invariants: [value.count <= 20]}
  - {name: forms.entry.Percent, kind: newtype, of: Integer, invariants: [{value: {gte: 90, lte: 100}}]}
  - name: forms.entry.Window
    kind: struct
    fields: [{name: from, type: Timestamp}, {name: to, type: Timestamp}]
    invariants: [to > from]
  - name: forms.entry.Shape
    kind: union
    tag: value
    variants: {circle: Decimal, label: forms.entry.Keys, nothing: null}
  - name: forms.entry.Tree
    kind: struct
    fields: [{name: name, type: String}, {name: kids, type: List<forms.entry.Tree>}]
  - name: forms.entry.Everything
    kind: struct
    fields:
      - {name: text, type: String}
      - {name: flag, type: Boolean}
      - {name: whole, type: Integer}
      - {name: exact, type: Decimal}
      - {name: float, type: Binary64}
      - {name: id, type: Uuid}
      - {name: bytes, type: Bytes}
      - {name: at, type: Timestamp}
      - {name: span, type: Duration}
      - {name: json, type: Json}
      - {name: maybe, type: Optional<String>}
      - {name: list, type: List<forms.entry.Percent>}
      - {name: map, type: "Map<Integer, forms.entry.Shape>"}
      - {name: keys, type: forms.entry.Keys}
      - {name: window, type: forms.entry.Window}
      - {name: tree, type: forms.entry.Tree}
errors: [{name: forms.entry.No}]
events:
  - {name: forms.entry.Echoed, fields: [{name: all, type: forms.entry.Everything}]}
commands:
  - name: forms.entry.Echo
    input: [{name: all, type: forms.entry.Everything}]
    outcomes: [{name: echoed, emits: [forms.entry.Echoed], payload: {forms.entry.Echoed: {all: input.all}}}]
  - name: forms.entry.SetSecret
    input: [{name: secret, type: String}]
    outcomes:
      - {name: too-short, when: secret.count < 12, error: forms.entry.No}
      - {name: too-heavy, when: secret.utf8_bytes > 300, error: forms.entry.No}
      - {name: set, accepts: nothing}
  - name: forms.entry.Name
    input: [{name: sku, type: String, example: A-1}, {name: keys, type: forms.entry.Keys}]
    outcomes:
      - {name: test, when: {sku: {starts_with: SKU-, contains: test, ends_with: "0"}}, error: forms.entry.No}
      - {name: admin, when: {sku: {in_ignore_case: [Admin, root]}}, error: forms.entry.No}
      - {name: long, when: keys.count >= 17, error: forms.entry.No}
      - {name: named, accepts: nothing}
  - name: forms.entry.Count
    input: [{name: n, type: Integer}, {name: limit, type: Integer}, {name: price, type: Optional<Decimal>}]
    outcomes:
      - {name: huge, when: n == 9007199254740993, error: forms.entry.No}
      - {name: just-over, when: n == limit + 1000, error: forms.entry.No}
      - {name: narrow, when: {price: {gt: 0.1, lt: 0.11}}, error: forms.entry.No}
      - {name: free, when: "coalesce(price, 0) == 0", error: forms.entry.No}
      - {name: counted, accepts: nothing}
  - name: forms.entry.Tag
    input: [{name: tags, type: List<String>}, {name: weights, type: "Map<String, Integer>"}]
    outcomes:
      - {name: many, when: tags.count > 6, error: forms.entry.No}
      - {name: vip-first, when: tags.0 == vip, error: forms.entry.No}
      - {name: repeated, when: {not: {distinct: {in: tags, as: t}}}, error: forms.entry.No}
      - {name: heavy, when: {exists: {in: weights, as: w, that: w == 77}}, error: forms.entry.No}
      - {name: tagged, accepts: nothing}
  - name: forms.entry.Book
    input: [{name: starts, type: Timestamp}, {name: ends, type: Timestamp}]
    outcomes:
      - {name: past, when: starts < now - 60s, error: forms.entry.No}
      - {name: too-long, when: ends > starts + 24h, error: forms.entry.No}
      - {name: booked, accepts: nothing}
