object: Thing__c
operation: insert
source:
  columns: [Name, "Invoice #"]
tables:
  tiers:
    values:
      gold: Tier #1
      none: #N/A
fields:
  Name: Invoice #
  Text__c: =[Name] & " #" & [Invoice #]
  Long__c: =LOOKUP(tiers, [Name])
  Rich__c: Name # a real comment
