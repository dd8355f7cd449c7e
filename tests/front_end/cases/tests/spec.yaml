object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
fields:
  Name: First Name
tests:
  - name: no outcome
    given: {Frist Name: Jo}
  - name: wrong field
    expect: {Nmae: Jo}
