object: Thing__c
operation: insert
source:
  columns: [氏名, Größe]
fields:
  Name: "=[氏名] & \"🎉\" & [Grösse ] & [Gröse]"
