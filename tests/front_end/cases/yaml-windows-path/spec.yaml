object: Thing__c
operation: insert
source:
  file: "C:\Users\jo\people.csv"
fields:
  Name: Name
