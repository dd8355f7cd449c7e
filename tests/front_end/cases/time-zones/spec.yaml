object: Thing__c
operation: insert
source:
  columns: [Born]
  timezone: EST
fields:
  Moment__c: =DATETIMEVALUE([Born], NULL, "GMT+1")
