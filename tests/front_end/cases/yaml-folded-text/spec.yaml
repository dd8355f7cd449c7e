object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
fields:
  Name: >-
    ="Dear
    reader" & [First Name]
  Text__c: >-
    =UPPER([First Name]) &
    LOWER([Frist Name])
