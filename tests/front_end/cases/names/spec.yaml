object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
let:
  short: =LEFT([First Name], 3)
  a: =b
  b: =a
fields:
  Name: =UPER([Frist Name])
  Text__c: =shrot & short
  Long__c: =Amount
  Rich__c: =CONCAT([First Name], "x")
  Key__c: =Web
  Date__c: =TODAY
  Secret__c: =LEFT([First Name])
  CaseKey__c: =CASE([Amount], "1", "one")
  LooseKey__c: =a
