strategy: genetic
budget: 24  # distinct candidates for each member; null to stop by generations alone
population: 8
generations: null  # after the first; null to stop by budget alone
crossover: 0.8
mutation: 0.4
exhaustive: false
batch: 4
