# unravel eval, format 1. To generate the same inputs: unravel eval --spec FILE
seed: 3
now: 2027-01-02T17:57:02.747Z
start: now - days(10)
effects:
  user.create:
    start: simulation.start + days(2)
    trigger: hz(1, day) + offset * 1e-11
    generator:
      type: object
      properties:
        id:
          type: number
          minimum: 1
          step: 1
        name:
          type: function
          expression: w.map(x, x.replace("a", "A")).join(" ")
          variables:
            w:
              type: array
              maxItems: 3
              items:
                type: string
                pattern: '[a-c]{1,4}'
        age:
          type: context
          path:
          - sim
          - offset
  user.visit:
    trigger: hz(2, day)
    limit: 12
    generator:
      type: function
      expression: '{"user": u.id, "since": s}'
      variables:
        u:
          type: reference
          effect: user.create
        s:
          type: context
          path:
          - sim
          - start
signals:
  some:
    type: sql
    query: select count(*) from inputs
    expect: result > 0
