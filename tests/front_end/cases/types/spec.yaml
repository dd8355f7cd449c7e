object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
fields:
  Name: =[First Name] + " x"
  Text__c: =[Amount] * 2
  Long__c: =IF([Amount] > 1, "big", 0)
  Rich__c: ="n" & LEN([First Name])
  Date__c: ="2024-01-31"
  Moment__c: =DATEVALUE([Born])
  Flag__c: =[Amount] < [Born]
  Number__c: ="5"
  Count__c: =ROUND([Amount], [Born])
  Secret__c: =UPPER(CLEAR)
  Whole__c: =IF(LEN([Born]) = "3", 1, 0)
  Fine__c: =IF([Born] > "2024-01-31", 1, 0)
  Money__c: =[First Name] || " " || [Born]
where: =[First Name] & "x"
