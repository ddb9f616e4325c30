effects:
  user.create:
    generator: {type: number, minimun: 1}
