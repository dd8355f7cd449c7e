object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
fields:
  Name: [First Name]
  Text__c: "Web"
  Long__c: UPPER([First Name])
  Rich__c: Web
  Count__c: 5
  Flag__c: true
  Date__c:
where: Amount > 5
