object: Thing__c
operation: insert
source:
  columns: [First Name, Amount, Born]
ignore: [First Name, Amount, Born]
tables:
  colours:
    values: {r: Red, g: Gren, none: NULL, x: =CLEAR}
fields:
  Text__c: ="This is far more than twenty characters"
  Strict__c: =IF([Amount] > 1, "Bleu", "Red")
  Pick__c: =LOOKUP(colours, "g")
  Number__c: =1.005
  Date__c: =DATE(2023, 2, 29)
  Moment__c: =DATETIMEVALUE([Born], "d.M.yyyy", "CEST")
  Long__c: =REGEXREPLACE([Born], "(?<=a)b", "")
  Rich__c: =REGEXREPLACE([Born], "(a)", "$2")
