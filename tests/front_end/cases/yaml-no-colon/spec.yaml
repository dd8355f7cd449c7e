object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
fields:
  Text__c: Amount
  Name = First Name
  Long__c: Amount
