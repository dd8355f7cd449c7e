object: Thing__c
Operation: insrt
source:
  columns: [Name, name]
  dates: dd/mm/yyyy
  timezone: Berlin
  encoding: ansi-ish
  two_digit_years: 30
decimal: ","
feilds:
  Name:
    value: Name
    blank: null
    round: yes
    default: x
