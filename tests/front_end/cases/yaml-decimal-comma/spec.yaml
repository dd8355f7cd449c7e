object: Thing__c
operation: insert
source:
  columns: [Name]
  decimal: ,
fields:
  Name: Name
