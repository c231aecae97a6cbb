# Bare schemas under names that say nothing, so that only a description can steer.
- name: alpha
  description: Finds a book by its title, and gives its ISBN and details. Use it when the question has no ISBN.
  parameters: &text {type: object, properties: {input: {type: string}}, required: [input]}
- name: beta
  description: Gives the record of a book from its ISBN, a number of 13 digits. Use it when the question has one.
  parameters: *text
- name: gamma
  description: Does arithmetic on numbers, such as sums, products, shares and percentages.
  parameters: *text
- name: delta
  description: Calculates with dates. It gives an age, the time between two dates, or a date some days later or earlier.
  parameters: *text
