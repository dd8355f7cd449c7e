object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
tables:
  sizes:
    values: {s: Small, s: Short}
  Sizes:
    values: {m: Medium}
fields:
  Name: First Name
  Name: Amount
