object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
tables:
  sizes:
    values: {s: Small}
  my table:
    values: {a: b}
  users:
    file: users.csv
    columns: [Login, Id]
    key: Logn
  bare:
    {file: bare.csv, header: false, key: Code}
  flat:
    s: Small
    m: Medium
fields:
  Name: =LOOKUP(size, [Amount])
  Text__c: =LOOKUP([Amount], sizes)
  Long__c: =LOOKUP(sizes, [Amount], [Born])
  Rich__c: =LOOKUP(users, [Amount])
  Key__c: ="A-" & [Amount]
  Account__c: =REF(Account.Name, [First Name])
  Parent__c: =REF(Parent__r.Key__c, [Amount])
  Secret__c: =REF(Account.Legacy_Id__c, [Amount])
