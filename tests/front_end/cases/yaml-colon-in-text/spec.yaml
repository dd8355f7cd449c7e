object: Thing__c
operation: insert
source:
  columns: [Name]
fields:
  Name:
    value: Name
    note: Agreed: keep it
