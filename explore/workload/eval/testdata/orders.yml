now: 2030-01-31
effects:
  order:
    generator:
      type: object
      properties:
        number: {type: number, minimum: 1, step: 1}
        total: {type: number, minimum: 1, maximum: 100, scale: 2}
