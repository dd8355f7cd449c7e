object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
where: =[Born] > 2024-01-31
fields:
  Date__c: =1/31/2024
