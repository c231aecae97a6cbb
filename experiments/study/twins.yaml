# Two copies of one tool.
- name: alpha
  description: &same Finds a book by its title, and gives its ISBN and details.
  parameters: &text {type: object, properties: {input: {type: string}}, required: [input]}
- name: beta
  description: *same
  parameters: *text
