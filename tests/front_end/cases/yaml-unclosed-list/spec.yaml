object: Thing__c
operation: insert
source:
  columns: [First Name, Amount
fields:
  Name: First Name
