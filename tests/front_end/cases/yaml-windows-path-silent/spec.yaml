object: Thing__c
operation: insert
source:
  file: "data\new.csv"
fields:
  Name: Name
