# The specification of the examples: a kiosk that has two tickets for each show.
format: ess/27
system: kiosk
version: v1
domain: kiosk.sales
entities:
  - name: kiosk.sales.Ticket
    identity: {name: number, type: Integer}
    fields: [{name: show, type: String}]
    lifecycle: {initial: Sold, states: [Sold]}
events: [{name: kiosk.sales.Sold, fields: [{name: number, type: Integer}]}]
errors: [{name: kiosk.sales.SoldOut}]
commands:
  - name: kiosk.sales.Buy
    input: [{name: show, type: String}]
    outcomes:
      - name: sold-out
        when_related: {entity: kiosk.sales.Ticket, where: show == input.show, count: {gte: 2}}
        error: kiosk.sales.SoldOut
      - {name: sold, creates: kiosk.sales.Ticket, instance: number, sets: {show: input.show}, emits: [kiosk.sales.Sold]}
