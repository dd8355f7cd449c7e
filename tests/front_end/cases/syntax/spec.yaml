object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
fields:
  Name: =UPPER([First Name]
  Text__c: =“Web”
  Long__c: =LEFT([First Name]; 3)
  Rich__c: =First Name & "x"
  Flag__c: =[Amount] > 1 AND [Amount] < 5
  Key__c: ="say ""hi"""
  CaseKey__c: =IF(1 < [Amount] < 5, "a", "b")
  LooseKey__c: =LEFT([First Name], 3))
  Secret__c: =[First Name] "x"
  Count__c: =[Amount] ^ 2
  Email__c: =IF([Amount] => 1, "a", )
  Phone__c: =[First Name & "x"
  Url__c: =
