object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
fields:
  - Name: First Name
  - Text__c: Amount
